"""Which records were in the model's context at a given point."""

from __future__ import annotations

from collections.abc import Sequence

from ccarchive.transcript import links
from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record
from ccarchive.transcript.segments import preserved_at_start


def context(
    segment: Sequence[Record], carried: Sequence[Record] = (), closing: Boundary | None = None
) -> list[Record]:
    """The messages in context at the end of `segment`, which starts at a boundary or the top.

    `carried` are the records that the opening boundary preserved. What is left out was rewound.
    """
    linked = [record for record in segment if record.uuid]
    preserved = preserved_at_start(linked)
    chosen = {*carried, *links.chain(linked, closing)}
    chosen.update(r for r in linked if r.kind == "summary" or r.uuid in preserved)
    # Parallel tool calls and their results lie off the chain.
    replies = {record.reply for record in chosen if record.reply}
    chosen.update(record for record in linked if record.reply in replies)
    calls = {call.id for record in chosen for call in record.calls} - {""}
    chosen.update(record for record in linked if record.about_call in calls)
    chosen.update(r for r in linked if any(result.call in calls for result in r.results))
    in_context = True
    for record in segment:
        if not record.uuid and in_context:
            chosen.add(record)  # a queued prompt shares the fate of the turn it was typed in
        elif record.kind:
            in_context = record in chosen
    return [record for record in [*carried, *segment] if record.kind and record in chosen]


def cleared(messages: Sequence[Record], segment: Sequence[Record]) -> set[Record]:
    """The tool results that Claude Code emptied, without a summary, in the course of `segment`."""
    ids = {cleared_id for record in segment for cleared_id in record.clears}
    return {m for m in messages if m.uuid in ids or any(r.call in ids for r in m.results)}
