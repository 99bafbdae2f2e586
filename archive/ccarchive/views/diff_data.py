"""The JSON of `diff`. Fields may be added; none is removed or renamed."""

from __future__ import annotations

from typing import Any

from ccarchive.sessions.changes import Diff
from ccarchive.transcript.records import Record


def change(found: Diff) -> dict[str, Any]:
    compaction, removal, facts = found.compaction, found.removal, found.facts
    return {
        "session": found.session,
        "agent": found.agent,
        "compaction": compaction and compaction["number"],
        "trigger": compaction and compaction["trigger"],
        "time": compaction and compaction["time"],
        "tokens_before": compaction and compaction["tokens_before"],
        "tokens_after": compaction and compaction["tokens_after"],
        "history": "unavailable"
        if found.unavailable
        else "partial"
        if found.incomplete
        else "complete",
        "lines_of": found.lines_of or found.session,
        "summary": removal.summary,
        "removed": [{**_message(r), "cleared": r in removal.cleared} for r in removal.removed],
        "kept": [{**_message(r), "resent": r in removal.resent} for r in removal.kept],
        "lost": [
            {
                "line": item.said.line,
                "time": item.said.time,
                "text": item.said.text,
                "decision": item.decision,
                "missing": [item.said.text[start:end] for start, end in sorted(item.missing)],
                "question": item.question or None,
                "compaction": item.went_at,
                "session": item.session,
            }
            for item in found.losses.lost
        ],
        "cannot_tell": [
            {"line": s.line, "time": s.time, "text": s.text} for s in found.losses.undecidable
        ],
        "facts": {
            name: [fact._asdict() for fact in listed] for name, listed in facts._asdict().items()
        },
        "rewound": removal.rewound,
        "unreadable_lines": removal.unreadable,
    }


def _message(record: Record) -> dict[str, Any]:
    return {
        "line": record.line,
        "uuid": record.uuid or None,
        "kind": record.kind,
        "time": record.time,
        "text": record.text,
    }
