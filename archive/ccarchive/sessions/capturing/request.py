"""What a capture is asked to do, and what came of it."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.store.repository import FOREVER

SWEEP = "sweep"


class Request(NamedTuple):
    path: str
    event: str
    trigger: str | None = None
    launch: str = ""
    session: str = ""  # default: the file's stem
    by_name: bool = False  # the user asked for this very session, forgotten or not
    audit: bool = False  # also check, and heal, the frames already stored
    patience: float = FOREVER
    held: str = ""  # the transcript's held twin; `path` is still what is recorded as its source
    start: folders.Beginning | None = None  # if it has been read already

    @property
    def readable(self) -> str:
        return folders.readable(self.path, self.held)


class Outcome(NamedTuple):
    status: str  # stored, unchanged, empty, excluded or forgotten
    tip: str | None = None  # that of another machine's line, if that has all of it already
    snapshots: int = 0
    compactions: int = 0
    plans: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # the paths of side files that could not be opened


class Subject(NamedTuple):
    """A request that the policy has admitted."""

    request: Request
    session: str
    start: folders.Beginning
    project: Project
    only_here: bool = False  # it is known that no other machine has a line of it
