"""The digests of a thread's compactions in order, reaching back into the session it forked from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ccarchive.base.errors import ArchiveError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.diff import removal
from ccarchive.diff.digest import Chapter, Digest, digest
from ccarchive.diff.removal import Removal
from ccarchive.sessions import catalog
from ccarchive.sessions.judging.memo import Memo
from ccarchive.sessions.threads import ArchivedThread, FileThread, Thread
from ccarchive.store import snapshots
from ccarchive.store.manifest import CompactionState
from ccarchive.store.repository import Repository


class Chapters:
    def __init__(self, home: Home, thread: Thread, descendants: tuple[str, ...] = ()) -> None:
        self.home, self.thread, self.descendants = home, thread, descendants
        self.incomplete = False  # some of the history could not be found
        self._memo = Memo(home, thread, "digest")
        self._digests: dict[int, Digest] = {}

    def so_far(self) -> list[Chapter]:
        """Those of all compactions, then one of what has happened since. All are cached."""
        thread, basis = self.thread, ""
        if isinstance(thread, ArchivedThread):
            basis = repr(thread.stored.tree)
        since = self._memo.value("open", basis, Digest, self._open_digest)
        found = [*self.before(None), Chapter(thread.session, len(thread.compactions) + 1, since)]
        self.save()
        return found

    def before(self, number: int | None) -> list[Chapter]:
        """Those of the compactions before `number`, or of all."""
        found: list[Chapter] = []
        closing = None
        if number is not None and number <= len(self.thread.compactions):
            closing = self.thread.compaction(number)
        for compaction in self.thread.compactions_before(closing):
            try:
                own = self._digest(compaction)
            except NotFoundError:
                self.incomplete = True
                continue
            parent = None
            if not own.messages:
                parent = self.parent_of(compaction)
            if parent:
                ancestors, inherited = parent
                found += ancestors.before(inherited["number"] + 1)
                ancestors.save()
                self.incomplete |= ancestors.incomplete
            else:
                self.incomplete |= not own.messages
                found.append(Chapter(self.thread.session, compaction["number"], own))
        return found

    def removal(self, compaction: CompactionState, carry: bool = True) -> Removal:
        transcript = self.thread.transcript(compaction)
        index = transcript.index_of(compaction["uuid"])
        if index is None:
            raise NotFoundError(f"Compaction {compaction['number']} has been forgotten.")
        earlier = {position.uuid for position in transcript.boundaries[:index]}
        seen: list[str] = []
        for other in self.thread.compactions[: compaction["number"] - 1]:
            if other["uuid"] in earlier and other["generation"] == compaction["generation"]:
                seen += self._digest(other).uuids
        return removal.at_boundary(transcript, index, seen, carry)

    def parent_of(self, compaction: CompactionState) -> tuple[Chapters, CompactionState] | None:
        """Another session that has the messages from before an inherited boundary."""
        lineage = (*self.descendants, self.thread.session)
        for thread in self._holding(compaction["uuid"]):
            same = [c for c in thread.compactions if c["uuid"] == compaction["uuid"]]
            if same and thread.session not in lineage:
                chapters = Chapters(self.home, thread, lineage)
                if chapters._digest(same[0]).messages:
                    return chapters, same[0]
        return None

    def save(self) -> None:
        self._memo.save()

    def _digest(self, compaction: CompactionState) -> Digest:
        number = compaction["number"]
        if number not in self._digests:
            self._digests[number] = self._memo.value(
                str(number),
                identity(compaction),
                Digest,
                lambda: digest(self.removal(compaction, carry=False)),
            )
        return self._digests[number]

    def _open_digest(self) -> Digest:
        now = removal.current(self.thread.transcript())
        return digest(replace(now, removed=now.before, kept=[], segment=[]))

    def _holding(self, uuid: str) -> Iterator[Thread]:
        if isinstance(self.thread, FileThread):
            yield from self.thread.siblings_with(uuid)
        try:
            for entry in catalog.load(self.home):
                if uuid not in entry.marks:
                    continue
                tip = snapshots.latest(Repository(self.home), entry.branch)
                if tip:
                    yield ArchivedThread(tip)
        except ArchiveError:
            return


def identity(compaction: CompactionState) -> str:
    """It changes whenever the records around the compaction may have."""
    return f"{compaction['uuid']!r} {compaction['generation']} {compaction['paired']}"
