"""Choosing the part of a conversation to read, without reading the rest."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.transcript import lines
from ccarchive.transcript.outline import TIMESTAMP
from ccarchive.transcript.records import Reader, Record
from ccarchive.transcript.segments import Segments

# Attachments are Claude Code's talk to the model, but for those that carry a file.
_FILE_ATTACHMENTS = ("file", "edited_text_file", "plan_file_reference")
_DAYS_TRIED = 14


class Selection(NamedTuple):
    first: int = 1
    last: int | None = None
    user_only: bool = False


def is_conversation(record: Record) -> bool:
    if record.kind == "attachment":
        return record.attachment in _FILE_ATTACHMENTS
    return bool(record.kind and record.text.strip())


def select(
    transcript: Segments, selection: Selection, reader: Reader | None = None
) -> Iterator[Record]:
    """Messages and compaction marks, in order."""
    reader = reader or Reader()
    for index in range(_part_with(transcript, selection.first), len(transcript.starts)):
        for record in _part(transcript, index, reader):
            if selection.last is not None and record.line > selection.last:
                return
            if record.line >= selection.first and _is_shown(record, selection.user_only):
                yield record


def around(
    transcript: Segments,
    line: int,
    radius: int,
    user_only: bool = False,
    reader: Reader | None = None,
) -> list[Record]:
    """The first message at or after `line`, with `radius` messages on each side."""
    low = high = _part_with(transcript, line)
    reader = reader or Reader()
    records = part(transcript, low, reader, user_only)
    while low > 0 and sum(r.line < line for r in records) < radius:
        low -= 1
        records[:0] = part(transcript, low, reader, user_only)
    while high + 1 < len(transcript.starts) and sum(r.line >= line for r in records) <= radius:
        high += 1
        records += part(transcript, high, reader, user_only)
    centre = min(sum(record.line < line for record in records), len(records) - 1)
    return records[max(centre - radius, 0) : centre + radius + 1]


def part(transcript: Segments, index: int, reader: Reader, user_only: bool = False) -> list[Record]:
    """The messages and compaction marks from `transcript.starts[index]` to the next start."""
    return [record for record in _part(transcript, index, reader) if _is_shown(record, user_only)]


def first_line_from(transcript: Segments, moment: str) -> int:
    """The line after the last message that is earlier than `moment`."""
    return last_line_by(transcript, _just_before(moment)) + 1


def line_at(transcript: Segments, typed: str, active: str | None) -> int:
    return first_line_from(transcript, moment_of(transcript, typed, active))


def moment_of(transcript: Segments, typed: str, active: str | None, end: bool = False) -> str:
    """A typed time. A bare clock time means the latest day with messages near it."""
    latest = times.parse(typed, active, end=end)
    if not times.is_bare_clock(typed):
        return latest
    moment = latest
    for _ in range(_DAYS_TRIED):
        _, before, after = _place_of(transcript, _just_before(moment))
        wanted = datetime.fromisoformat(moment)
        gaps = [abs(datetime.fromisoformat(time) - wanted) for time in (before, after) if time]
        if any(gap <= times.NEARBY for gap in gaps):
            return moment
        if not before:
            break
        earlier = times.parse(typed, before, end=end)
        if earlier >= moment:
            break
        moment = earlier
    return latest


def line_count(transcript: Segments) -> int:
    offset, line = transcript.starts[-1]
    return line - 1 + sum(1 for _ in lines.split(transcript.read(offset, transcript.size)))


def last_line_by(transcript: Segments, moment: str) -> int:
    """The line of the last record before the first message that is later than `moment`; or 0."""
    return _place_of(transcript, moment)[0]


def _place_of(transcript: Segments, moment: str) -> tuple[int, str, str]:
    """The last line by `moment`, and the times of the messages on either side, if any."""
    parts = range(len(transcript.starts))
    index = max(bisect_right(parts, moment, key=lambda i: _first_time(transcript, i)) - 1, 0)
    line, before = transcript.starts[index][1] - 1, ""
    for record in select(transcript, Selection(first=line + 1)):
        time = times.normal(record.time) or before
        if time > moment:
            return line, before, time
        line, before = record.line, time
    return line, before, ""


def _just_before(moment: str) -> str:
    return times.stamp_of(datetime.fromisoformat(moment) - timedelta(milliseconds=1))


def _is_shown(record: Record, user_only: bool) -> bool:
    if record.boundary:
        return True
    if user_only:
        return bool(record.said or record.pasted)
    return is_conversation(record)


def _part_with(transcript: Segments, line: int) -> int:
    return max(bisect_right(transcript.starts, line, key=lambda start: start[1]) - 1, 0)


def _part(transcript: Segments, index: int, reader: Reader) -> list[Record]:
    offset, line = transcript.starts[index]
    end = transcript.size
    if index + 1 < len(transcript.starts):
        end = transcript.starts[index + 1][0]
    return transcript.own(reader.read(transcript.read(offset, end), line))


def _first_time(transcript: Segments, index: int) -> str:
    for chunk in transcript.read(transcript.starts[index][0], transcript.size):
        for match in re.finditer(TIMESTAMP, chunk):
            if found := times.normal(match[1].decode(errors="replace")):
                return found
    return "9"
