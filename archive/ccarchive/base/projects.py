"""A project is the git repository around the launch folder, or else that folder."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ccarchive.base.system import comparable

_spelling = lru_cache(maxsize=4096)(comparable)


class Project(NamedTuple):
    root: str
    remote: str
    launch: str

    @classmethod
    def from_row(cls, row: Sequence[str]) -> Project:
        return cls(root=row[0], remote=row[1], launch=row[2])

    def to_row(self) -> list[str]:
        """As pins and handoffs store it. The order is part of the archive's format."""
        return [self.root, self.remote, self.launch]

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", self.root.rstrip("/\\"))[-1] or self.root or "unknown"

    def is_home_of(self, recorded: Project, other_machine: bool = False) -> bool:
        """Whether what was recorded for `recorded` belongs here, even after a move."""
        if not recorded.root or not self.root:
            return False
        if _spelling(recorded.root) == _spelling(self.root):
            return True
        if self.remote and self.remote == recorded.remote:
            return other_machine or not _is_another_folder(recorded.root, self.root)
        return False


def around(launch: str) -> Project:
    if not os.path.isabs(launch):  # unknown, or from another operating system
        return Project(launch, "", launch)
    top = checkout(launch)
    git = os.path.join(top, ".git")
    link = _read(git)
    if link.startswith("gitdir: "):
        git = os.path.join(top, link.removeprefix("gitdir: ").strip())
        common = _read(os.path.join(git, "commondir")).strip()
        if common:
            git = os.path.realpath(os.path.join(git, common))
            top = git.removesuffix(f"{os.sep}.git")
    return Project(top, _remote(_read(os.path.join(git, "config"))), launch)


def checkout(folder: str) -> str:
    """The top of the working tree. A repository of dotfiles does not make a home one project."""
    folder = os.path.realpath(folder)
    user = os.path.realpath(os.path.expanduser("~"))
    for above in upwards(folder):
        if above != user and os.path.exists(os.path.join(above, ".git")):
            return above
    return folder


def worktrees(root: str) -> list[str]:
    """The worktrees that git lists for a checkout, which include those deleted by hand."""
    notes = os.path.join(root, ".git", "worktrees")
    found = []
    if os.path.isdir(notes):
        for name in os.listdir(notes):
            link = _read(os.path.join(notes, name, "gitdir")).strip()
            if link:
                found.append(os.path.dirname(os.path.normpath(os.path.join(notes, name, link))))
    return found


def upwards(folder: str) -> list[str]:
    """The folder and every folder above it."""
    found: list[str] = []
    while folder and folder not in found:
        found.append(folder)
        folder = os.path.dirname(folder)
    return found


def _is_another_folder(path: str, folder: str) -> bool:
    return os.path.isdir(path) and os.path.realpath(path) != folder


def _remote(config: str) -> str:
    """host/path, without scheme or credentials, so that ssh and https clones agree."""
    if "[remote " not in config:
        return ""
    remotes = dict(re.findall(r'\[remote "(.+?)"\][^\[]*?^\s*url\s*=\s*(\S+)', config, re.M))
    url = str(remotes.get("origin") or next(iter(remotes.values()), "")).strip('"')
    if url.startswith("."):
        return ""
    url = re.sub(r"^[\w+]+://", "", url).rpartition("@")[2]
    url = re.sub(r"^([^/:]{2,}):(\d+/)?", r"\1/", re.split(r"[?#]", url)[0])
    return url.rstrip("/").removesuffix(".git")


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(1 << 16)
    except (OSError, ValueError):
        return ""
