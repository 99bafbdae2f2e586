"""What left the model's context at a compaction, and what stayed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ccarchive.transcript import context, counts
from ccarchive.transcript.counts import Check
from ccarchive.transcript.records import Reader, Record
from ccarchive.transcript.segments import Segments, preserved_at_start

# Claude Code sends these afresh after every compaction, some only with the next prompt.
_ALWAYS_RESENT = {
    "agent_listing_delta",
    "date",
    "deferred_tools_delta",
    "environment",
    "instructions",
    "mcp_instructions_delta",
    "model",
    "remote_session_change",
    "skill_listing",
}


@dataclass(frozen=True)
class Removal:
    removed: list[Record] = field(default_factory=list)
    kept: list[Record] = field(default_factory=list)
    summary: str = ""
    cleared: set[Record] = field(default_factory=set)  # removed, but by clearing, not summarising
    resent: set[Record] = field(default_factory=set)  # kept, because Claude Code sent them again
    segment: list[Record] = field(default_factory=list)
    rewound: int = 0
    unreadable: int = 0
    check: Check = field(default_factory=Check)  # against the token counts that the API reported

    @property
    def before(self) -> list[Record]:
        return sorted(self.removed + self.kept, key=lambda record: record.line)


def at_boundary(
    transcript: Segments, index: int, seen: Iterable[str] = (), carry: bool = True
) -> Removal:
    """`seen` holds the uuids of earlier segments, whose records may have been written again."""
    reader, reader_after = Reader(seen), Reader()
    segment = transcript.segment(index, reader)
    after = transcript.opening(index, reader_after)
    boundary, carried = None, []
    if after:
        boundary = after[0].boundary
    if carry:
        carried = transcript.carried(index, segment)
    before = context.context(segment, carried, boundary)
    cleared = context.cleared(before, segment)
    preserved = _preserved(before, preserved_at_start(after)) - cleared
    resent = _resent(before, after) - preserved - cleared
    summary = next((record.text for record in after if record.kind == "summary"), "")
    unreadable = reader.unreadable
    if not summary:
        unreadable += reader_after.unreadable  # the summary may be among them
    return Removal(
        removed=[record for record in before if record not in preserved and record not in resent],
        kept=[record for record in before if record in preserved or record in resent],
        summary=summary,
        cleared=cleared,
        resent=resent,
        segment=segment,
        rewound=len({record for record in segment if record.kind} - set(before)),
        unreadable=unreadable,
        check=counts.check(segment, before),
    )


def current(transcript: Segments) -> Removal:
    """The context at the end of a transcript: all kept, but for cleared tool results."""
    reader, index = Reader(), len(transcript.boundaries)
    segment = transcript.segment(index, reader)
    messages = context.context(segment, transcript.carried(index, segment))
    cleared = context.cleared(messages, segment)
    return Removal(
        removed=[record for record in messages if record in cleared],
        kept=[record for record in messages if record not in cleared],
        cleared=cleared,
        segment=segment,
        unreadable=reader.unreadable,
    )


def _preserved(before: list[Record], uuids: set[str]) -> set[Record]:
    found, inside = set(), False
    for record in before:
        if record.uuid:  # a queued prompt has none, and shares the fate of the record before it
            inside = record.uuid in uuids
        if inside:
            found.add(record)
    return found


def _resent(before: list[Record], after: list[Record]) -> set[Record]:
    """A file counts only if it comes back whole: as a path alone, it was removed."""
    attached = [record for record in after if record.kind == "attachment"]
    texts = {record.text for record in attached}
    bodies = {record.file_body for record in attached} - {""}
    return {
        record
        for record in before
        if record.attachment in _ALWAYS_RESENT
        or (record.kind == "attachment" and record.text in texts)
        or record.file_body in bodies
    }
