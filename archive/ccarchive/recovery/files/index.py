"""Which files each session tells of, and on which lines. It holds none of their content."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import msgspec

from ccarchive.base import cache
from ccarchive.base.errors import DamagedError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.system import comparable
from ccarchive.base.text import encodable
from ccarchive.recovery.files import marks
from ccarchive.recovery.files.marks import BACKUP, Scanned
from ccarchive.sessions.session import Session
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import branches
from ccarchive.store.manifest import MAIN, agent_of

_SUMMARIES, _MARKS = "files-1", "file-marks-1"
EARLIER = "earlier/"  # and a generation: names a conversation that had the session's id before
T = TypeVar("T")

Progress = Callable[[list[Session]], Iterable[Session]]
SessionMarks = dict[str, Scanned]  # by the name of the transcript in its snapshot


class Summary(msgspec.Struct, array_like=True, frozen=True):
    """Small enough to read for every session."""

    tip: str
    root: str  # the project's, as it was recorded
    changed: list[str]
    seen: list[str]


class Index:
    """Brought up to date with `sessions` when it is made."""

    def __init__(self, home: Home, sessions: Sequence[Session], progress: Progress = iter) -> None:
        self.home = home
        self.summaries: dict[Session, Summary] = {}
        self.damaged: set[str] = set()
        self._marks: dict[Session, SessionMarks] = {}
        rows = {(row.session, row.key): row.value for row in cache.read(home, _SUMMARIES)}
        stale = []
        for session in sessions:
            summary = _decoded(rows.get((session.id, session.origin), b""), Summary)
            if summary and summary.tip == session.entry.tip:
                self.summaries[session] = summary
            else:
                stale.append(session)
        self._refresh(progress(stale))

    def marks(self, session: Session) -> SessionMarks:
        if session not in self._marks:
            cached = self._cached_marks(session)
            if cached is None:
                self._refresh([session])
            else:
                self._marks[session] = cached
        return self._marks.get(session, {})

    def named(self, name: str = "") -> Iterator[tuple[Session, str]]:
        """Each recorded path with this last part, or else every one, with its session."""
        if name:
            yield from self._by_name.get(comparable(name), [])
            return
        for held in self._by_name.values():
            yield from held

    def keep(self, kind: str, rows: list[cache.Row], sources: Sequence[Session]) -> None:
        """Unless one of `sources` has been forgotten or rewritten meanwhile."""

        def unchanged() -> bool:
            tips = branches.stamps(self.home.repository, branches.SESSIONS)
            return all(tips.get(s.entry.branch.name) == self.summaries[s].tip for s in sources)

        if rows:
            cache.write(self.home, kind, rows, unchanged)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Session, str]]]:
        found: dict[str, list[tuple[Session, str]]] = {}
        for session, summary in self.summaries.items():
            for path in summary.changed + summary.seen:
                found.setdefault(comparable(path.rpartition("/")[2]), []).append((session, path))
        return found

    def _cached_marks(self, session: Session) -> SessionMarks | None:
        for row in cache.read(self.home, _MARKS, session.id):
            if row.key == session.origin:
                return _decoded(row.value, SessionMarks)
        return None

    def _refresh(self, sessions: Iterable[Session]) -> None:
        done = []
        for session in sessions:
            try:
                thread = session.latest.thread
                scanned = _scanned(thread, self._cached_marks(session) or {})
            except DamagedError:
                self.damaged.add(session.id)
            except NotFoundError:
                continue  # forgotten meanwhile
            else:
                self._marks[session], self.summaries[session] = scanned, _summary(thread, scanned)
                done.append(session)
        for kind, values in ((_MARKS, self._marks), (_SUMMARIES, self.summaries)):
            rows = [cache.Row(s.id, s.origin, msgspec.json.encode(values[s])) for s in done]
            self.keep(kind, rows, done)


def _scanned(thread: ArchivedThread, cached: SessionMarks) -> SessionMarks:
    found = {}
    for name, file in thread.tip.files.items():
        if name != MAIN and not agent_of(name):
            continue
        earlier, generation = cached.get(name, Scanned()), file.state["generation"]
        if earlier.tree == file.tree:
            found[name] = earlier
            continue
        if earlier.generation != generation:
            earlier = Scanned()
        transcript = ArchivedThread(thread.tip, name).transcript()
        listed, requests = marks.scan(transcript, thread.session, earlier)
        found[name] = Scanned(generation, file.tree, listed, requests)
    for generation, transcript in thread.earlier_conversations().items():
        name = f"{EARLIER}{generation}"
        if name in cached:
            found[name] = cached[name]
        else:
            listed, requests = marks.scan(transcript, thread.session, Scanned())
            found[name] = Scanned(generation, "", listed, requests)
    return found


def _summary(thread: ArchivedThread, scanned: SessionMarks) -> Summary:
    every = [mark for one in scanned.values() for mark in one.marks if mark.tool != BACKUP]
    changed = {mark.path for mark in every if mark.changes}
    seen = {mark.path for mark in every} - changed
    root = encodable(thread.tip.manifest["project"]["root"])
    return Summary(thread.tip.id, root, sorted(changed), sorted(seen))


def _decoded(value: bytes, kind: type[T]) -> T | None:
    with suppress(msgspec.MsgspecError):
        return msgspec.json.decode(value, type=kind)
    return None
