"""Following a project to its new folder, after it was moved or renamed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from ccarchive.base import config, projects, system, times
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.base.patterns import Pattern
from ccarchive.base.projects import Project
from ccarchive.sessions.rules import policy_file
from ccarchive.sessions.rules.policy_file import Move, PolicyFile


class Moves:
    def __init__(self, moves: list[Move]) -> None:
        self._moves = moves
        self._through_links = cache(_through_links)
        self.may_have_moved = cache(self._may_have_moved)

    @classmethod
    def load(cls, home: Home) -> Moves:
        return cls(policy_file.load(home).moves)

    def current(self, recorded: Project, when: str = "") -> Project:
        """Where a project is now that was recorded so at the time `when`."""
        root = self._through_links(self.follow(recorded.root, when))
        if root == recorded.root:
            return recorded
        return recorded._replace(root=root)

    def follow(self, folder: str, when: str = "") -> str:
        """A new project in the old folder keeps what was recorded there after the move."""
        for move in self._moves:
            if _lies_in(folder, move.old) and (when <= move.time or not os.path.isdir(move.old)):
                folder = move.new + folder[len(move.old) :]
        return folder

    def _may_have_moved(self, root: str) -> bool:
        """Asked once for each project, which spares the catalog a look at each session."""
        is_listed = any(_lies_in(root, move.old) for move in self._moves)
        return is_listed or self._through_links(root) != root


def record(home: Home, old: str, new: str) -> None:
    with policy_file.editing(home) as known:
        _add(home, known, old, new)


def forget(home: Home, kept: Iterable[str]) -> None:
    """Keep the names of only these projects' folders: those that still have a session."""
    roots = set(kept)
    if policy_file.load(home).witnesses.keys() - roots:
        with policy_file.editing(home) as known:
            needed = roots | known.remotes.keys() | set(known.worktrees.values())
            known.witnesses = {r: found for r, found in known.witnesses.items() if r in needed}


def forget_folder(home: Home, folder: str, kept: Iterable[str]) -> None:
    """After all of a folder was forgotten, drop the moves that led there, and the names in them.
    One stays if a kept project, an exclusion or an installation still depends on it."""
    if not policy_file.load(home).moves:
        return
    forgotten, roots = Pattern(folder, literal=True), list(kept)
    excluded = [Pattern(typed) for typed in config.load(home)["exclude"]]
    with policy_file.editing(home) as known:
        moves = Moves(known.moves)
        roots += [moves.follow(coverage.project) for coverage in known.coverage]
        roots += [pattern.path for pattern in excluded]
        staying = []
        for move in known.moves:
            now = moves.follow(move.new, move.time)
            is_excluded = any(pattern.holds(now) for pattern in excluded)
            if not forgotten.holds(now) or is_excluded or any(_lies_in(r, now) for r in roots):
                staying.append(move)
        known.moves = staying


def witness(home: Home, project: Project) -> None:
    """Note what will recognise this project's folder after a move."""
    found = _witness_of(project.root)
    if found:
        with policy_file.editing(home) as known:
            for old in _former_names(known, project.root):
                _add(home, known, old, project.root)
            known.witnesses[project.root] = found


def notice(home: Home, project: Project) -> bool:
    """Record a move if this folder is one that was known under another name."""
    if _former_names(policy_file.load(home), project.root):
        with suppress(OSError, BadInputError):  # a read-only archive can still be read
            witness(home, project)
            return True
    return False


def recognises(found: str, root: str) -> bool:
    try:
        return bool(found) and _describe(root, found.split(":", 3)[-1]) == found
    except OSError:
        return False


def _former_names(known: PolicyFile, root: str) -> list[str]:
    try:
        inode = f"{os.stat(root).st_ino}:"
    except OSError:
        return []
    names = []
    for old, found in known.witnesses.items():
        if found.startswith(inode) and recognises(found, root) and not recognises(found, old):
            names.append(old)
    return names


def _add(home: Home, known: PolicyFile, old: str, new: str) -> None:
    _carry_exclusions(home, old, new)
    known.moves.append(Move(old, new, times.stamp()))
    known.witnesses.pop(old, None)
    known.remotes.pop(old, None)


def _carry_exclusions(home: Home, old: str, new: str) -> None:
    """Into the settings, where the user sees them and from where they reach other machines."""
    excluded = config.load(home)["exclude"]
    patterns = [Pattern(typed) for typed in excluded]
    carried = []
    for pattern in patterns:
        if pattern.holds(old):
            carried.append(new)
        elif _lies_in(pattern.path, old):
            carried.append(new + pattern.path[len(old) :])
    carried = [path for path in carried if not any(known.holds(path) for known in patterns)]
    if carried:
        from ccarchive.base import config_edit  # late: rare, and every hook imports this module

        config_edit.set_exclusions(home, list(dict.fromkeys(excluded + carried)))


def _witness_of(root: str) -> str:
    """A rename keeps a folder's inode. As a new folder can get the inode of a deleted one, a
    file in it that seldom changes must agree as well."""
    with suppress(OSError):
        name = os.path.join(".git", "description")
        if not os.path.exists(os.path.join(root, name)):
            files = [e for e in system.listing(root) if e.is_file(follow_symlinks=False)]
            if not files:
                return ""
            name = min(files, key=lambda entry: entry.stat().st_mtime_ns).name
        return _describe(root, name)
    return ""


def _describe(root: str, name: str) -> str:
    status = os.stat(os.path.join(root, name))
    return f"{os.stat(root).st_ino}:{status.st_ino}:{status.st_mtime_ns}:{name}"


def _lies_in(folder: str, top: str) -> bool:
    return system.comparable(folder + os.sep).startswith(system.comparable(top + os.sep))


def _through_links(root: str) -> str:
    """A link may have been left where the project was."""
    if os.path.isabs(root) and os.path.realpath(root) != root and os.path.isdir(root):
        return projects.around(root).root
    return root
