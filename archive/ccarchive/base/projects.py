"""A project is the git repository around the launch folder, or else that folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ccarchive.base.system import comparable


class Project(NamedTuple):
    root: str
    remote: str
    launch: str

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", self.root.rstrip("/\\"))[-1] or self.root or "unknown"

    def is_home_of(self, recorded: Project, other_machine: bool = False) -> bool:
        """Whether what was recorded for `recorded` belongs here, even after a move."""
        if not recorded.root or not self.root:
            return False
        if recorded.root == self.root:
            return True
        moved = self.remote and self.remote == recorded.remote
        return bool(moved) and (other_machine or not os.path.isdir(recorded.root))

    def matches(self, patterns: Iterable[str]) -> bool:
        """Whether a pattern names the project's folder, or a folder above it."""
        from fnmatch import fnmatch

        folders = set(map(comparable, [*_upwards(self.root), *_upwards(self.launch)]))
        for typed in patterns:
            pattern = os.path.normpath(os.path.expanduser(typed.strip()))
            pattern = re.sub(r"[/\\]\*\*$", "", pattern)
            forms = (
                {pattern, os.path.realpath(pattern)} if os.path.isabs(pattern) else {f"*/{pattern}"}
            )
            forms = set(map(comparable, forms))
            if forms & folders or any(fnmatch(folder, f) for folder in folders for f in forms):
                return True
        return False


@cache
def around(launch: str) -> Project:
    if not os.path.isabs(launch):  # unknown, or from another operating system
        return Project(launch, "", launch)
    top = checkout(launch)
    git = os.path.join(top, ".git")
    if linked := re.match(r"gitdir: (.+)", _read(git)):
        git = os.path.join(top, linked[1].strip())
        if common := _read(os.path.join(git, "commondir")).strip():
            git = os.path.realpath(os.path.join(git, common))
            top = os.path.dirname(git) if os.path.basename(git) == ".git" else git
    return Project(top, _remote(_read(os.path.join(git, "config"))), launch)


def checkout(folder: str) -> str:
    """The top of the working tree. A repository of dotfiles does not make a home one project."""
    folder = os.path.realpath(folder)
    user = os.path.realpath(os.path.expanduser("~"))
    above = (f for f in _upwards(folder) if f != user and os.path.exists(os.path.join(f, ".git")))
    return next(above, folder)


def _upwards(folder: str) -> list[str]:
    found = [folder] if folder else []
    while found and (parent := os.path.dirname(found[-1])) not in ("", found[-1]):
        found.append(parent)
    return found


def _remote(config: str) -> str:
    """host/path, without scheme or credentials, so that ssh and https clones agree."""
    remotes = dict(re.findall(r'\[remote "(.+?)"\][^\[]*?^\s*url\s*=\s*(\S+)', config, re.M))
    url = str(remotes.get("origin") or next(iter(remotes.values()), "")).strip('"')
    url = re.sub(r"^[\w+]+://", "", url).rpartition("@")[2]
    url = re.sub(r"^([^/:]{2,}):(\d+/)?", r"\1/", re.split(r"[?#]", url)[0])
    return "" if url.startswith(".") else url.rstrip("/").removesuffix(".git")


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(1 << 16)
    except (OSError, ValueError):
        return ""
