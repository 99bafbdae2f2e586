"""Following a conversation back from its end, where the recorded links would lead astray."""

from __future__ import annotations

from collections.abc import Sequence

from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record
from ccarchive.transcript.segments import preserved_at_start

# Such a record may be written late, under the parent that it had when it arose.
_WRITTEN_LATE = ("", "attachment", "tool_result")
_REPLIES = ("assistant", "thinking", "tool_use")


def chain(linked: Sequence[Record], closing: Boundary | None = None) -> list[Record]:
    """The line of records that ends where `closing` came, or at the last one; the latest first."""
    positions = {record.uuid: index for index, record in enumerate(linked)}
    index = len(linked) - 1
    if closing and not closing.partial:
        index = positions.get(closing.leaf, index)
    preserved = preserved_at_start(linked)
    visited: dict[int, Record] = {}
    while index >= 0:
        record = visited[index] = linked[index]
        if index == 0 or not (record.parent or record.boundary or linked[0].boundary):
            break
        parent = positions.get(record.parent)
        if parent is None or parent in visited:
            index -= 1  # the link dangles or loops: go on from the record before it in the file
        elif record.kind in _WRITTEN_LATE and _skips_rest_of_turn(linked, parent, index):
            index -= 1
        else:
            index = parent
        while index in visited:
            index -= 1
    return _without_withdrawn_start(list(visited.values()), preserved)


def mended(segment: Sequence[Record], closing: Boundary | None) -> dict[Record, str]:
    """The records of the chain whose recorded parent is wrong, each with the right one."""
    linked = [record for record in segment if record.uuid]
    found = chain(linked, closing)
    parents = [*(record.uuid for record in found[1:]), ""]
    # Claude Code links the records that a compaction preserved by itself.
    preserved = preserved_at_start(linked)
    mends = {}
    for record, parent in zip(found, parents, strict=False):
        is_left_alone = record is linked[0] or preserved & {record.uuid, record.parent}
        if record.parent not in ("", parent) and not is_left_alone:
            mends[record] = parent
    return mends


def _skips_rest_of_turn(linked: Sequence[Record], parent: int, child: int) -> bool:
    """A rewind goes back to before a prompt. A link into the middle of a turn is none."""
    for index in range(parent + 1, child):
        skipped = linked[index]
        if skipped.kind in ("user", "system") and not skipped.attachment:
            return False
        if skipped.kind in _REPLIES and skipped.reply != linked[parent].reply:
            return True
    return False


def _without_withdrawn_start(latest_first: list[Record], preserved: set[str]) -> list[Record]:
    """After a rewind to the first prompt, the new one hangs on the turns that were withdrawn.

    Only its number gives it away: it is the first turn once more.
    """
    firsts = [i for i, r in enumerate(latest_first) if r.is_first_turn and r.uuid not in preserved]
    if len(firsts) < 2:
        return latest_first
    return latest_first[: firsts[0] + 1] + latest_first[firsts[-1] + 1 :]
