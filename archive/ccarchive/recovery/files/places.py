"""Recorded paths, which may be of another machine, a worktree or a project that has moved."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterable
from functools import cache

from ccarchive.base import projects
from ccarchive.base.projects import Project
from ccarchive.base.system import comparable
from ccarchive.sessions.session import Session

_WINDOWS = r"[A-Za-z]:[\\/]|\\\\"
_OWN_WORKTREE = r"\.claude/worktrees/[^/]+/"


def absolute(path: str, folder: str) -> str:
    """One spelling on every system: with forward slashes, and without `..`."""
    if re.match(_WINDOWS, path):
        return path[0].upper() + posixpath.normpath(path.replace("\\", "/"))[1:]
    if re.match(_WINDOWS, folder) and not path.startswith("/"):
        return absolute(f"{folder}/{path}", "")
    return posixpath.normpath(posixpath.join(folder, path))


def below(path: str, top: str) -> str | None:
    prefix = top.rstrip("/") + "/"
    if top and comparable(path[: len(prefix)]) == comparable(prefix):
        return path[len(prefix) :]
    return None


def top_of(project: Project) -> str:
    """The working tree in which the user stands."""
    return absolute(projects.checkout(project.launch), "")


class Places:
    """Gives a file one path, in whichever of the project's working trees it was changed."""

    def __init__(self, here: Project | None) -> None:
        self._here, self._top = here, ""
        if here:
            self._top = top_of(here)
        self._tops = cache(self._tops_of)

    def path(self, recorded: str, session: Session, recorded_root: str) -> str:
        home = self._top
        if not (self._here and session.is_in(self._here)):
            home = absolute(session.project.root, "")
        for top in self._tops(session.project, recorded_root):
            inside = below(recorded, top)
            if inside is not None:
                return posixpath.join(home, re.sub(f"^{_OWN_WORKTREE}", "", inside))
        return recorded

    def name(self, path: str) -> str:
        """Relative, if it lies in the user's working tree."""
        return below(path, self._top) or path

    @staticmethod
    def _tops_of(project: Project, recorded_root: str) -> list[str]:
        """The innermost first, as a worktree may lie inside the main one."""
        roots = [absolute(root, "") for root in (project.root, recorded_root) if root]
        tops = [*roots, *projects.worktrees(project.root)]
        launch = absolute(project.launch, "")
        if project.launch and all(below(f"{launch}/", root) is None for root in roots):
            tops.append(_top_as_spelled(launch))
        return sorted({absolute(top, "") for top in tops}, key=len, reverse=True)


def _top_as_spelled(launch: str) -> str:
    """Of a worktree, or of the project as it was reached through a link."""
    for folder in projects.upwards(launch):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
    return launch


def named(typed: str, folder: str, paths: Iterable[str]) -> str | None:
    """The one of `paths` that was typed in `folder`, as a relative or an absolute path."""
    typed, known = os.path.expanduser(typed), {comparable(path): path for path in paths}
    parent, name = os.path.split(os.path.join(folder, typed))
    through_links = os.path.join(os.path.realpath(parent), name)
    for spelling in (absolute(typed, folder), absolute(through_links, "")):
        if comparable(spelling) in known:
            return known[comparable(spelling)]
    return None


def matching(typed: str, folder: str, paths: Iterable[str]) -> list[str]:
    """Those that end so; else those that it matches as a glob."""
    typed, known = os.path.expanduser(typed), {comparable(path): path for path in sorted(paths)}
    ending = "/" + comparable(posixpath.normpath(typed.replace("\\", "/")))
    found = [path for key, path in known.items() if key.endswith(ending)]
    if found or not is_glob(typed):
        return found
    patterns = [f"*{ending}", comparable(absolute(typed, folder))]
    patterns += [pattern.replace("/**/", "/") for pattern in patterns]
    expression = re.compile("|".join(map(fnmatch.translate, patterns)))
    return [path for key, path in known.items() if expression.match(key)]


def is_glob(typed: str) -> bool:
    return bool(re.search(r"[*?]|\[.+\]", typed))
