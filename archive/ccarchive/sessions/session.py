"""The library's Session."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.sessions.catalog import Entry

if TYPE_CHECKING:
    from ccarchive.sessions.compaction import Compaction
    from ccarchive.sessions.snapshot import Snapshot
    from ccarchive.sessions.transcript import Transcript


@dataclass(frozen=True, repr=False)
class Session:
    """What one machine has archived of a session, or of one of its subagents.

    What `log` lists is as it was when it was looked up. The rest reads the archive afresh.
    """

    home: Home = field(compare=False)
    entry: Entry
    agent: str | None = None

    @property
    def id(self) -> str:
        return self.entry.session

    @property
    def title(self) -> str:
        return self.entry.title

    @property
    def project(self) -> Project:
        return self.entry.project

    @property
    def active(self) -> str:
        return self.entry.active

    @property
    def size(self) -> int:
        return self.entry.size

    @property
    def compaction_count(self) -> int:
        return self.entry.compactions

    @property
    def origin(self) -> str:
        return self.entry.origin

    @property
    def foreign(self) -> bool:
        """Whether it came by sync."""
        return self.entry.foreign

    @property
    def damage(self) -> str:
        return self.entry.damage

    def __hash__(self) -> int:
        return hash((self.origin, self.id, self.agent))

    def __repr__(self) -> str:
        return f"Session({self.id!r}, {self.title!r})"

    def is_in(self, project: Project) -> bool:
        return self.entry.is_in(project)

    @property
    def latest(self) -> Snapshot:
        # Reading a session takes a third longer to import than listing them does.
        from ccarchive.sessions import resolve

        return resolve.latest_snapshot(self.home, self.entry, self.agent)

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        """Oldest first."""
        return self.latest.lineage

    @property
    def transcript(self) -> Transcript:
        return self.latest.transcript

    @property
    def compactions(self) -> tuple[Compaction, ...]:
        return self.transcript.compactions

    @property
    def subagents(self) -> tuple[Transcript, ...]:
        return self.latest.subagents
