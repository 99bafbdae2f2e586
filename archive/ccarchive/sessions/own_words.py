"""The user's words in a whole transcript. Of a long one, only what is new is read again."""

from __future__ import annotations

import json
from typing import NamedTuple

from ccarchive.base import cache
from ccarchive.base.home import Home
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.sessions.transcript import Transcript
from ccarchive.store import frames
from ccarchive.transcript import reading
from ccarchive.transcript.lines import Json
from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Reader, Record, Words

_KIND = "own words 1"  # raise the number when the rules for what the user said change
_WORTH_KEEPING = 16_000_000  # bytes
_UNSETTLED = 1_000_000  # bytes at the end, where a prompt may still be waiting in the queue


class _Known(NamedTuple):
    """What was found in the first `parts` parts of the transcript."""

    parts: int
    unreadable: int
    records: list[Record]


def of(transcript: Transcript, reader: Reader) -> list[Record]:
    """With the compaction marks. Of each record only its place, time and `said` can be used."""
    thread = transcript.thread
    if not isinstance(thread, ArchivedThread) or thread.transcript().size < _WORTH_KEEPING:
        return list(transcript.messages(user_only=True, reader=reader))
    segments = thread.transcript()
    known = _load(transcript.home, thread)
    reader.seen.update(record.uuid for record in known.records)
    reader.unreadable = known.unreadable
    records = list(known.records)
    settled, unreadable = known.parts, known.unreadable
    for index in range(known.parts, len(segments.starts)):
        if segments.starts[index][0] <= segments.size - _UNSETTLED:
            settled, unreadable = index, reader.unreadable
        records += reading.part(segments, index, reader, user_only=True)
    if settled > known.parts:
        earlier = [record for record in records if record.line < segments.starts[settled][1]]
        _save(transcript.home, thread, _Known(settled, unreadable, earlier))
    return records


def _witnesses(thread: ArchivedThread) -> list[str]:
    """A name for the file up to the end of each frame, which holds a hash of those bytes."""
    listed = frames.load(thread.tip.repository, thread.stored.tree)
    generation = thread.stored.state["generation"]
    return [f"{generation} {index} {frame.check}" for index, frame in enumerate(listed)]


def _key(thread: ArchivedThread) -> str:
    return f"{thread.tip.branch.origin} {thread.file}"


def _load(home: Home, thread: ArchivedThread) -> _Known:
    for row in cache.read(home, _KIND, thread.session):
        try:
            stored = json.loads(row.value)
            if row.key == _key(thread) and stored["witness"] in _witnesses(thread):
                records = [_record(fields) for fields in stored["records"]]
                return _Known(int(stored["parts"]), int(stored["unreadable"]), records)
        except (ValueError, KeyError, TypeError):
            continue
    return _Known(0, 0, [])


def _save(home: Home, thread: ArchivedThread, known: _Known) -> None:
    stored = {
        "witness": _witnesses(thread)[-1],
        "parts": known.parts,
        "unreadable": known.unreadable,
        "records": [_fields(record) for record in known.records],
    }
    row = cache.Row(thread.session, _key(thread), json.dumps(stored).encode())
    cache.write(home, _KIND, [row], lambda: thread.tip.repository.objects.is_sound(thread.tip.id))


def _fields(record: Record) -> Json:
    return {
        "line": record.line,
        "uuid": record.uuid,
        "time": record.time,
        "said": [words._asdict() for words in record.said],
        "boundary": record.boundary and record.boundary._asdict(),
    }


def _record(fields: Json) -> Record:
    return Record(
        line=fields["line"],
        uuid=fields["uuid"],
        parent="",
        time=fields["time"],
        sidechain=False,
        said=tuple(Words(**words) for words in fields["said"]),
        boundary=fields["boundary"] and Boundary(**fields["boundary"]),
    )
