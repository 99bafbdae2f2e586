"""What happened in a session, day by day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from ccarchive.base import times
from ccarchive.diff import facts
from ccarchive.sessions.session import Session
from ccarchive.transcript import reading
from ccarchive.transcript.records import Record


@dataclass(frozen=True)
class Activity:
    """One session on one local day."""

    session: Session
    day: date
    first: str
    last: str
    branches: tuple[str, ...]
    asked: tuple[str, ...]
    files: tuple[str, ...]


def of_session(session: Session, since: str, until: str) -> Iterator[Activity]:
    """`since` and `until` are in the stored form, or empty."""
    days: dict[date, list[Record]] = {}
    for transcript in (session.transcript, *session.subagents):
        segments, first, last = transcript.thread.transcript(), 1, None
        if since:
            first = reading.first_line_from(segments, since)
        if until:
            last = reading.last_line_by(segments, until)
        if last is not None and last < first:
            continue
        for record in transcript.messages(first, last):
            moment = times.local(record.time)
            if moment and since <= times.stamp_of(moment) <= (until or "9"):
                days.setdefault(moment.date(), []).append(_slimmed(record))
    for day, records in days.items():
        stamps = [times.normal(record.time) or "" for record in records]
        yield Activity(
            session=session,
            day=day,
            first=min(stamps),
            last=max(stamps),
            branches=tuple(dict.fromkeys(r.git_branch for r in records if r.git_branch)),
            asked=tuple(words.text for record in records for words in record.said),
            files=tuple(fact.text for fact in facts.work_in(records).edited),
        )


def _slimmed(record: Record) -> Record:
    """A day of a long session would not fit in memory with all of its output."""
    results = tuple(result._replace(text=result.text[:200], images=()) for result in record.results)
    return replace(record, text="", prose="", file_body="", images=(), results=results)
