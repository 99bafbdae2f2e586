import shutil
import subprocess

import pytest

from tests.support import git_server
from tests.support.machine import Machine


def require_git():
    if not shutil.which("git"):
        pytest.skip("needs a git that ccarchive can run")


class Network:
    """A bare repository, and machines that reach it by `url`."""

    def __init__(self, root):
        self.root, self.bare = root, root / "remote.git"
        subprocess.run(["git", "init", "-q", "--bare", self.bare], check=True)
        self.url, self.server, self.key = str(self.bare), None, None

    def machine(self, name):
        made = Machine(self.root / name)
        answers = f"echo username={git_server.USER}; echo password={git_server.PASSWORD}"
        (made.root / "home" / ".gitconfig").write_text(
            f'[credential]\nhelper = "!f() {{ {answers}; }}; f"\n'
        )
        return made

    def join(self, name):
        made = self.machine(name)
        made.run("sync", self.url, *(["--key", self.key] if self.key else []))
        self.key = self.key or made.home / "sync.key"
        return made

    def git(self, *arguments, **options):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        return subprocess.check_output(["git", *identity, "-C", self.bare, *arguments], **options)

    def hook(self, name, script):
        require_git()
        path = self.bare / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(f"#!/bin/sh\n{script}\n".encode())
        path.chmod(0o755)
        return path


@pytest.fixture
def by_path(tmp_path):
    return Network(tmp_path.resolve())


@pytest.fixture
def by_http(by_path):
    require_git()
    with git_server.http(by_path.root) as by_path.server:
        by_path.url = f"{by_path.server.url}/remote.git"
        yield by_path


@pytest.fixture(params=["by_path", "by_http"])
def network(request):
    return request.getfixturevalue(request.param)
