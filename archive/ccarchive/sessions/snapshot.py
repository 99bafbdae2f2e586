"""The library's Snapshot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.manifest import agent_of

if TYPE_CHECKING:
    from ccarchive.sessions.transcript import Transcript


@dataclass(frozen=True)
class Snapshot:
    """A session's files as they were at one moment. The figures are those of one transcript."""

    id: str
    session: str
    agent: str | None
    event: str
    compaction: int | None
    trigger: str | None
    time: str
    size: int
    lines: int
    sha256: str
    origin: str
    foreign: bool  # another machine made it
    project: Project
    with_history: bool  # it was named by its compaction, so a cut file is given with what was cut
    home: Home = field(repr=False, compare=False)
    thread: ArchivedThread = field(repr=False, compare=False)

    @classmethod
    def of(cls, home: Home, thread: ArchivedThread, with_history: bool = False) -> Snapshot:
        tip = thread.tip
        manifest, state = tip.manifest, thread.stored.state
        place = manifest["project"]
        return cls(
            id=tip.id,
            session=thread.session,
            agent=thread.agent,
            event=manifest["event"],
            compaction=manifest["compaction"],
            trigger=manifest["trigger"],
            time=manifest["time"],
            size=state["bytes"],
            lines=state["lines"],
            sha256=state["sha256"],
            origin=tip.branch.origin,
            foreign=tip.branch.origin != tip.repository.origin,
            project=Project(place["root"], place["remote"], place["launch"]),
            with_history=with_history,
            home=home,
            thread=thread,
        )

    @property
    def transcript(self) -> Transcript:
        return self._transcript_of(self.thread)

    @property
    def lineage(self) -> tuple[Snapshot, ...]:
        """Oldest first up to this one, without the pairs of the session's other transcripts."""
        file, found = self.thread.file, []
        for stored in self.thread.snapshots():
            manifest = stored.manifest
            is_own = manifest["compaction"] is None or manifest["file"] == file
            if is_own and stored.file(file):
                found.append(Snapshot.of(self.home, ArchivedThread(stored, file)))
        return tuple(reversed(found))

    @property
    def subagents(self) -> tuple[Transcript, ...]:
        if self.agent:
            return ()
        tip = self.thread.tip
        files = [file for file in tip.side_files if agent_of(file)]
        return tuple(self._transcript_of(ArchivedThread(tip, file)) for file in files)

    @property
    def altered(self) -> bool:
        """Whether `erase` has masked a text in it."""
        return self.thread.tip.altered

    @property
    def is_joined(self) -> bool:
        """Whether `read` gives the bytes from before the file was cut, too.

        It need not if a compaction lies in the snapshot's own bytes: they then hold the context.
        """
        if not self.with_history or self.thread.stored.state["boundaries"]:
            return False
        return self.thread.history().joined

    def read(self) -> Iterator[bytes]:
        """The transcript, byte for byte. Damage is found before the first byte is given."""
        if self.is_joined:
            return self.thread.read_with_history()
        return self.thread.read()

    def _transcript_of(self, thread: ArchivedThread) -> Transcript:
        # The readers take 5 ms to import, and extracting a snapshot needs none of them.
        from ccarchive.sessions.transcript import Transcript

        return Transcript(self.home, thread)
