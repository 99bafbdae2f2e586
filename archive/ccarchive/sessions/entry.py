"""What the catalog knows of a session."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.base.projects import Project
from ccarchive.store.branches import SESSIONS, Branch

_MANY_COMPACTIONS = 3
_LONG = 5_000_000


class Entry(NamedTuple):
    """What one machine has archived of one session."""

    stamp: str
    origin: str
    session: str
    tip: str = ""
    title: str = ""
    place: tuple[str, str, str] = ("", "", "")
    active: str = ""
    size: int = 0
    source: str = ""
    plans: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()  # first messages and boundaries, which copies share
    compactions: int = 0
    damage: str = ""
    foreign: bool = False  # it came by sync

    @property
    def branch(self) -> Branch:
        return Branch(SESSIONS, self.origin, self.session)

    @property
    def project(self) -> Project:
        return Project(*self.place)

    @property
    def is_slow_to_diff(self) -> bool:
        """The first time. Then the work is done ahead, after an import."""
        is_long = self.compactions > 0 and self.size >= _LONG
        return is_long or self.compactions >= _MANY_COMPACTIONS

    def is_in(self, project: Project) -> bool:
        return project.is_home_of(self.project, self.foreign)
