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


@dataclass(frozen=True)
class Session:
    """What one machine has archived of a session, or of one of its subagents.

    The fields are as they were when it was looked up. The properties read the archive afresh.
    """

    id: str
    title: str
    project: Project
    active: str
    size: int
    compaction_count: int
    origin: str
    foreign: bool  # it came by sync
    damage: str
    home: Home = field(repr=False, compare=False)
    entry: Entry = field(repr=False, compare=False)
    agent: str | None = None

    @classmethod
    def of(cls, home: Home, entry: Entry, agent: str | None = None) -> Session:
        return cls(
            id=entry.session,
            title=entry.title,
            project=entry.project,
            active=entry.active,
            size=entry.size,
            compaction_count=entry.compactions,
            origin=entry.origin,
            foreign=entry.foreign,
            damage=entry.damage,
            home=home,
            entry=entry,
            agent=agent,
        )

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
