"""The digests of a thread's compactions in order, reaching back into the session it forked from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ccarchive.base.errors import ArchiveError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name
from ccarchive.diff import removal
from ccarchive.diff.digest import Chapter, Digest, digest
from ccarchive.diff.removal import Removal
from ccarchive.sessions import catalog
from ccarchive.sessions.threads import ArchivedThread, FileThread, Thread
from ccarchive.store import snapshots
from ccarchive.store.manifest import CompactionState
from ccarchive.store.repository import Repository

Value = TypeVar("Value")
_VERSION = 1  # raise it when digests or losses would come out differently


class Chapters:
    def __init__(self, home: Home, thread: Thread, descendants: tuple[str, ...] = ()) -> None:
        self.home, self.thread, self.descendants = home, thread, descendants
        self.incomplete = False  # some of the history could not be found
        self._name = f"digests-{_VERSION}/{file_name(f'{thread.session} {thread.agent}')[:240]}"
        loaded = home.load(f"cache/{self._name}") if isinstance(thread, ArchivedThread) else None
        self._memo: dict[str, Any] = loaded if isinstance(loaded, dict) else {}
        self._changed = False
        self._digests: dict[str, Digest] = {}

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
            if not own.messages and (parent := self.parent_of(compaction)):
                ancestors, inherited = parent
                found += ancestors.before(inherited["number"] + 1)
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
        seen: set[str] = set()
        for other in self.thread.compactions[: compaction["number"] - 1]:
            if other["uuid"] in earlier and other["generation"] == compaction["generation"]:
                seen.update(self._digest(other).uuids.split())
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

    def remembered(
        self, key: str, compute: Callable[[], Value], revive: Callable[[Any], Value]
    ) -> Value:
        try:
            return revive(self._memo[key])
        except (KeyError, TypeError, IndexError, ValueError):
            value = self._memo[key] = compute()
            self._changed = True
            return value

    def save(self) -> None:
        thread = self.thread
        if self._changed and isinstance(thread, ArchivedThread):
            objects = thread.tip.repository.objects
            self.home.cache_if(lambda: objects.is_sound(thread.tip.id), self._name, self._memo)

    def key(self, compaction: CompactionState) -> str:
        origin = self.thread.tip.branch.origin if isinstance(self.thread, ArchivedThread) else ""
        return f"{origin} {compaction['uuid']} {compaction['generation']} {compaction['paired']}"

    def _digest(self, compaction: CompactionState) -> Digest:
        if (key := self.key(compaction)) not in self._digests:
            self._digests[key] = self.remembered(
                key, lambda: digest(self.removal(compaction, carry=False)), Digest.from_json
            )
        return self._digests[key]

    def _holding(self, uuid: str) -> Iterator[Thread]:
        if isinstance(self.thread, FileThread):
            yield from self.thread.siblings_with(uuid)
        try:
            for entry in catalog.load(self.home):
                if uuid in entry.marks and (
                    tip := snapshots.latest(Repository(self.home), entry.branch)
                ):
                    yield ArchivedThread(tip)
        except ArchiveError:
            return
