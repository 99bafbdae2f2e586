"""The JSON that users script against. Fields may be added; none is removed or renamed."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from ccarchive.sessions.catalog import Entry

if TYPE_CHECKING:
    from ccarchive.memory.handoff.check import Result
    from ccarchive.search.query import Hit
    from ccarchive.sessions.changes import Diff
    from ccarchive.store.snapshots import StoredSnapshot
    from ccarchive.transcript.records import Record

# JSON leaves these as they are, and a terminal would obey them.
_UNSAFE = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return re.sub(_UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)


def session(entry: Entry) -> dict[str, Any]:
    return {
        "session": entry.session,
        "title": entry.title,
        "project": entry.project.root,
        "time": entry.active,
        "bytes": entry.size,
        "compactions": entry.compactions,
        "origin": entry.origin,
        "damage": entry.damage or None,
    }


def snapshot(found: StoredSnapshot, file: str) -> dict[str, Any]:
    manifest, stored = found.manifest, found.file(file) or found.main
    return {
        "id": found.id,
        "session": manifest["session"],
        "event": manifest["event"],
        "compaction": manifest["compaction"],
        "time": manifest["time"],
        "bytes": stored.state["bytes"],
        "sha256": stored.state["sha256"],
        "lines": stored.state["lines"],
        "trigger": manifest["trigger"],
        "origin": found.branch.origin,
    }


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
                "missing": [item.said.text[start:end] for start, end in item.missing],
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


def hit(found: Hit, command: str) -> dict[str, Any]:
    return {
        "session": found.session,
        "line": found.line,
        "time": found.time or None,
        "kind": found.kind,
        "text": found.text,
        "file": found.file,
        "tool": found.tool or None,
        "removed": found.removed,
        "command": command,
    }


def handoff_check(result: Result) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "files": [{"path": path, "verdict": verdict} for path, verdict in result.files],
        "field": result.error and result.error.field,
        "error": result.error and str(result.error),
        "recorded_tests": [test._asdict() for test in result.handoff.tests]
        if result.handoff
        else [],
    }


def _message(record: Record) -> dict[str, Any]:
    return {
        "line": record.line,
        "uuid": record.uuid or None,
        "kind": record.kind,
        "time": record.time,
        "text": record.text,
    }
