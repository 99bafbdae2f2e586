"""Which records were in the model's context at a given point."""

from __future__ import annotations

from collections.abc import Sequence

from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record


def context(
    segment: Sequence[Record], carried: Sequence[Record] = (), closing: Boundary | None = None
) -> list[Record]:
    """The messages in context at the end of `segment`, which starts at a boundary or the top.

    `carried` are the records that the opening boundary preserved. What is left out was rewound.
    """
    linked = [record for record in segment if record.uuid]
    leaf = closing.leaf if closing and not closing.partial else ""
    chosen = {*carried, *_chain(linked, leaf)}
    chosen.update(record for record in linked if record.kind == "summary")
    if linked and linked[0].boundary:
        preserved = set(linked[0].boundary.preserved)
        chosen.update(record for record in linked if record.uuid in preserved)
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
    """The tool results that the client emptied, without a summary, in the course of `segment`."""
    ids = {cleared_id for record in segment for cleared_id in record.clears}
    return {m for m in messages if m.uuid in ids or any(r.call in ids for r in m.results)}


def _chain(linked: Sequence[Record], leaf: str) -> list[Record]:
    positions = {record.uuid: index for index, record in enumerate(linked)}
    visited: set[int] = set()
    index = positions.get(leaf, len(linked) - 1)
    while index >= 0:
        visited.add(index)
        record = linked[index]
        if index == 0 or not (record.parent or record.boundary or linked[0].boundary):
            break
        parent = positions.get(record.parent)
        # A link that dangles or loops: go on from the record before it in the file.
        index = parent if parent is not None and parent not in visited else index - 1
        while index in visited:
            index -= 1
    return [linked[index] for index in visited]
