"""A user's machine in a scratch folder, driven through the installed commands."""

import ctypes
import json
import os
import shlex
import subprocess
import sysconfig
import time
import uuid
from contextlib import suppress
from pathlib import Path

from ccarchive.claude.folders import slug
from tests.support.platforms import SHELL, WINDOWS
from tests.support.sessions import Session

BIN = Path(os.environ.get("CCARCHIVE_TEST_BIN") or sysconfig.get_path("scripts"))
REPOSITORY = Path(__file__).parents[2]
SHARED = REPOSITORY.parent / "shared"


class Machine:
    def __init__(self, root: Path, project="project"):
        self.root = root
        self.home = root / "archive"
        self.git_dir = self.home / "archive.git"
        self.config = root / "config"
        self.project = root / project
        for folder in (root / "home", self.config, self.project):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([str(BIN), os.environ["PATH"]]),
            "HOME": str(root / "home"),
            "USERPROFILE": str(root / "home"),
            "CLAUDE_CONFIG_DIR": str(self.config),
            "CCARCHIVE_HOME": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "TZ": "UTC",
            "LANG": "C.UTF-8",
        }
        for name in (
            "SYSTEMROOT",
            "COMSPEC",
            "PATHEXT",
            "TEMP",
            "TMP",
            "CLAUDE_CODE_GIT_BASH_PATH",
        ):
            if WINDOWS and name in os.environ:
                self.env[name] = os.environ[name]

    def session(self, name=None, project=None, **options):
        project = project or self.project
        path = self.config / "projects" / slug(str(project)) / f"{name or uuid.uuid4()}.jsonl"
        return Session(path, project, **options)

    def run(self, *arguments, status=0, cwd=None, env=None, given="", text=True, **options):
        """Runs `ccarchive`. It must exit with `status` (None: any), and never with a traceback."""
        result = subprocess.run(
            [BIN / "ccarchive", *map(str, arguments)],
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            input=given if text else given.encode(),
            capture_output=True,
            encoding="utf-8" if text else None,
            timeout=120,
            **options,
        )
        assert "Traceback" not in str(result.stderr), result.stderr
        assert status in (None, result.returncode), (result.stdout, result.stderr)
        return result

    def out(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def error(self, *arguments, **options):
        return self.run(*arguments, status=1, **options).stderr

    def json(self, *arguments, **options):
        return json.loads(self.out(*arguments, "--json", **options))

    def restored(self, snapshot):
        return self.out("restore", snapshot, "-o", "-", text=False)

    def hook_command(self, event):
        """The line that `ccarchive install` wrote."""
        groups = json.loads((self.config / "settings.json").read_bytes())["hooks"][event]
        return next(h["command"] for g in groups for h in g["hooks"] if "ccarchive" in h["command"])

    def payload(self, event, session, **fields):
        common = {
            "session_id": session.id,
            "transcript_path": str(session.path),
            "cwd": str(session.cwd),
        }
        return json.dumps(common | {"hook_event_name": event} | fields)

    def hook(self, event, session, env=None, command=None, status=0, preexec_fn=None, **fields):
        """Runs the installed hook as the client does. Returns its reply, or {} for none."""
        result = subprocess.run(
            in_shell(command or self.hook_command(event)),
            input=self.payload(event, session, **fields),
            cwd=self.project,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            preexec_fn=preexec_fn,
        )
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout or "{}")

    def git(self, *arguments):
        line = ["git", "-C", self.git_dir, *arguments]
        return subprocess.run(line, env=self.env, capture_output=True, text=True, check=True).stdout

    def settle(self, patience=40):
        """Wait for the processes that hooks have detached."""
        deadline = time.monotonic() + patience
        while _is_worked_in(self.home):
            assert time.monotonic() < deadline, "a background process does not end"
            time.sleep(0.05)


def in_shell(line):
    """The arguments that run a hook's line as Claude Code does."""
    if SHELL:
        return [SHELL, "-c", line]
    stand_in = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH")
    if not stand_in:
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", line]
    # Under wine every process is slow, so a Python that is there is started directly.
    first = shlex.split(line.removeprefix("set _ `# <#`; ").partition(" || ")[0])
    if os.path.isfile(first[0]):
        return first
    return [stand_in, "-c", line]


def _is_worked_in(home):
    if not WINDOWS:
        return any(f"--background {home} " in line for line in _command_lines())
    # A detached process has the home as its working folder, which keeps that from being deleted.
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    delete, share_all, existing, folder, in_use = 0x10000, 7, 3, 0x2000000, 32
    handle = kernel.CreateFileW(str(home), delete, share_all, None, existing, folder, None)
    if handle == -1:
        return ctypes.get_last_error() == in_use
    kernel.CloseHandle(handle)
    return False


def _command_lines():
    if not Path("/proc/self").exists():
        yield from subprocess.check_output(["ps", "-Aww", "-o", "args"], text=True).splitlines()
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            yield os.fsdecode((path / "cmdline").read_bytes()).replace("\0", " ")
