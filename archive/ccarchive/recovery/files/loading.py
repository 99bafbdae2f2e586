"""Reading from the archive what a step points at, and no more than the frames that hold it."""

from __future__ import annotations

from bisect import bisect_right
from functools import cache, lru_cache

from ccarchive.recovery.files import events, marks
from ccarchive.recovery.files.events import Event
from ccarchive.recovery.files.forms import Content
from ccarchive.recovery.files.index import EARLIER
from ccarchive.recovery.files.marks import ATTACHMENT, BACKUP, Place
from ccarchive.recovery.files.steps import Step
from ccarchive.sessions.session import Session
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.transcript import lines
from ccarchive.transcript.lines import Json, mapping, string
from ccarchive.transcript.segments import Segments

_PARTS_KEPT = 16
_LARGEST_PART = 8 << 20


class Loader:
    def __init__(self) -> None:
        self._snapshot = cache(self._open_snapshot)
        self._transcript = cache(self._open_transcript)
        self._part = lru_cache(_PARTS_KEPT)(self._read_part)

    def load(self, step: Step) -> Event | Content | None:
        """None for a backup that was not archived."""
        mark = step.mark
        if mark.tool == BACKUP:
            snapshot = self._snapshot(step.session)
            file = snapshot.file(marks.id_in(mark))
            if file is None:
                return None
            return Content.from_bytes(b"".join(snapshot.read(file)))
        found: list[Event] = []
        for record in self._records(step, mark.result):
            if mark.tool == ATTACHMENT:
                found += events.of_attachment(mapping(record.get("attachment")))
            for result in lines.blocks(record):
                if result.get("tool_use_id") == marks.id_in(mark):
                    found += events.of_call(self._call(step), result, record)
        return next((event for event in found if event.path == step.path), None)

    def is_altered(self, step: Step) -> bool:
        return self._snapshot(step.session).altered

    def _call(self, step: Step) -> Json:
        for record in self._records(step, step.mark.call):
            for call in marks.call_blocks(record):
                if string(call.get("id")) == marks.id_in(step.mark):
                    return call
        return {}

    def _records(self, step: Step, place: Place) -> list[Json]:
        transcript = self._transcript(step.session, step.file)
        index = bisect_right(transcript.starts, place.start, key=lambda start: start[0]) - 1
        start, end = transcript.starts[index][0], transcript.size
        if index + 1 < len(transcript.starts):
            end = transcript.starts[index + 1][0]
        if place.end > end or end - start > _LARGEST_PART:
            start, end = place.start, place.end
        part = self._part(step.session, step.file, start, end)
        return lines.parse(part[place.start - start : place.end - start])[0]

    @staticmethod
    def _open_snapshot(session: Session) -> StoredSnapshot:
        return session.latest.thread.tip

    def _open_transcript(self, session: Session, file: str) -> Segments:
        snapshot = self._snapshot(session)
        if file.startswith(EARLIER):
            return ArchivedThread(snapshot).earlier_conversations()[int(file.removeprefix(EARLIER))]
        return ArchivedThread(snapshot, file).transcript()

    def _read_part(self, session: Session, file: str, start: int, end: int) -> bytes:
        return b"".join(self._transcript(session, file).read(start, end))
