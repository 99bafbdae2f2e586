"""Reaching a remote through the user's own git, with its proxies, certificates and credentials."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from ccarchive.base import system
from ccarchive.base.errors import DamagedError, SyncError
from ccarchive.store.remote.address import is_path, shown
from ccarchive.store.remote.transport import BRANCH, RefusedError

# The mirror keeps no parcel that it has read, so git must not check, pack or compare its objects.
# Encrypted data does not compress, and is streamed so that memory stays small.
_CONFIG = """[core]
\trepositoryformatversion = 0
\tbare = true
\tcompression = 0
\tlooseCompression = 0
\tbigFileThreshold = 1m
\thooksPath = no-hooks
\tlogAllRefUpdates = false
[pack]
\twindow = 0
\tcompression = 0
[fetch]
\tunpackLimit = 2000000000
\tfsckObjects = false
\twriteCommitGraph = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
[remote "ccarchive"]
\turl = "{url}"
"""
# With a path, the other end runs on this machine too. Parcels stay loose there, to be pruned.
_FRUGAL_GIT = (
    "git -c pack.window=0 -c core.compression=0 -c core.bigFileThreshold=1m "
    "-c core.packedGitWindowSize=4m -c core.packedGitLimit=16m -c receive.unpackLimit=2000000000"
)
# Set inside a git hook or alias, these would lead into the user's own repository.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_MIRROR_LACKS_OBJECTS = re.compile(
    r"missing (blob|tree)|bad (tree )?object|unresolved delta|delta.base|necessary objects"
    r"|unpack-objects failed|is corrupt|is empty"
)
_UNATTENDED_SECONDS = 3600


class Git:
    def __init__(self, url: str, mirror: str, unattended: bool) -> None:
        self.url, self.mirror, self.unattended = url, mirror, unattended
        quoted = url.replace("\\", "\\\\").replace('"', '\\"')
        self._write("config", _CONFIG.format(url=quoted))
        self._write("HEAD", "ref: refs/heads/unused\n")
        self._reset_refs(None)

    def fetch(self, have: str | None) -> str | None:
        self._reset_refs(have)
        # As a pattern, the refspec is no error where the branch does not exist yet.
        refspec = f"+refs/heads/{BRANCH}*:refs/fetched/{BRANCH}*"
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", *self._far_end("upload-pack")]
        result = self._run("fetch", *options, "ccarchive", refspec)
        if result.returncode and _MIRROR_LACKS_OBJECTS.search(result.stderr):
            raise DamagedError(_in_one_line(result.stderr))
        if result.returncode:
            raise self._unreachable("fetch from", result.stderr)
        try:
            with system.open_regular(os.path.join(self.mirror, "refs", "fetched", BRANCH)) as file:
                return file.read().decode().strip()
        except FileNotFoundError:
            return None

    def push(self, branch: str, expected: str | None, tip: str) -> None:
        ref = f"refs/heads/{branch}"
        options = ["--porcelain", "--no-thin", "--no-follow-tags", "--recurse-submodules=no"]
        options += [f"--force-with-lease={ref}:{expected or ''}", *self._far_end("receive-pack")]
        result = self._run("push", *options, "ccarchive", f"{tip}:{ref}")
        if not result.returncode:
            return
        rejected = re.search(r"(?m)^!\t.*\t(?:\[.*?\] )?\(?(.*?)\)?$", result.stdout)
        if not rejected:
            raise self._unreachable("push to", result.stderr)
        remarks = re.findall(r"(?m)^remote: (.*)", result.stderr)
        raise RefusedError(shown(self.url), _in_one_line("\n".join([*remarks, rejected[1]])))

    def is_empty(self) -> bool:
        result = self._run("ls-remote", "--heads", "ccarchive")
        if result.returncode:
            raise self._unreachable("fetch from", result.stderr)
        return not result.stdout.strip()

    def _far_end(self, program: str) -> list[str]:
        if is_path(self.url) and os.path.isdir(self.url):
            return [f"--{program}={_FRUGAL_GIT} {program}"]
        return []

    def _reset_refs(self, have: str | None) -> None:
        """Git asks only for what its refs lack. This also clears the locks of a killed git."""
        refs = os.path.join(self.mirror, "refs")
        system.remove_tree(refs)
        os.makedirs(refs, 0o700, exist_ok=True)
        if have:
            self._write("refs/have", f"{have}\n")

    def _write(self, name: str, content: str) -> None:
        system.write_file(os.path.join(self.mirror, name), [os.fsencode(content)], durable=False)

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = {
            name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES
        }
        environment["LANGUAGE"] = "en"  # its messages are read above
        patience = None
        if self.unattended:
            environment.update(GIT_TERMINAL_PROMPT="0", GCM_INTERACTIVE="never")
            patience = _UNATTENDED_SECONDS
        try:
            return subprocess.run(
                [shutil.which("git") or "git", f"--git-dir={self.mirror}", *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=patience,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise self._unreachable("reach", "git did not finish within an hour") from None

    def _unreachable(self, action: str, said: str) -> SyncError:
        # What follows is git's own general advice.
        cause = said.partition("fatal: Could not read from remote")[0] or said
        return SyncError(
            f"Cannot {action} {shown(self.url)}: {_in_one_line(cause)}. "
            "Check that it is a git repository that `git ls-remote` reaches "
            "(`git init --bare PATH` makes one), and run the command again."
        )


def _in_one_line(said: str) -> str:
    lines = [re.sub(r"^(fatal|error): ", "", line).strip(" .") for line in said.splitlines()]
    return shown("; ".join(filter(None, lines)))[-400:]
