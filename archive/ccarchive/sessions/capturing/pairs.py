"""Each compaction gets one pair of snapshots, whichever captures find its two halves."""

from __future__ import annotations

from ccarchive.sessions.capturing.ingest import Cut
from ccarchive.store.manifest import PRE, CompactionState


def lacking(
    compactions: list[CompactionState], name: str, cut: Cut, modified: str
) -> CompactionState | None:
    """The cut's compaction, brought up to date, unless it has that half of its pair already."""
    boundary = cut.boundary
    of_file = [known for known in compactions if known["file"] == name]
    compaction = next((known for known in of_file if known["uuid"] == boundary.uuid), None)
    if compaction and (cut.event == PRE or compaction["paired"]):
        return None
    if compaction is None:
        compaction = CompactionState(
            file=name,
            number=len(of_file) + 1,
            uuid=boundary.uuid,
            time=boundary.time or modified,
            trigger=boundary.trigger,
            tokens_before=boundary.tokens_before,
            tokens_after=boundary.tokens_after,
            generation=0,
            paired=False,
        )
        compactions.append(compaction)
    compaction["generation"] = cut.file.state["generation"]
    compaction["paired"] = cut.event != PRE
    return compaction
