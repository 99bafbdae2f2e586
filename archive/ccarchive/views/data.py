"""The JSON that users script against. Fields may be added; none is removed or renamed."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ccarchive.search.query import Hit
    from ccarchive.search.ranking import Match
    from ccarchive.sessions.activity import Activity
    from ccarchive.sessions.session import Session
    from ccarchive.sessions.snapshot import Snapshot

# JSON leaves these as they are, and a terminal would obey them.
_UNSAFE = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return re.sub(_UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)


def session(found: Session) -> dict[str, Any]:
    return {
        "session": found.id,
        "title": found.title,
        "project": found.project.root,
        "time": found.active,
        "bytes": found.size,
        "compactions": found.compaction_count,
        "origin": found.origin,
        "damage": found.damage or None,
    }


def snapshot(found: Snapshot) -> dict[str, Any]:
    return {
        "id": found.id,
        "session": found.session,
        "event": found.event,
        "compaction": found.compaction,
        "time": found.time,
        "bytes": found.size,
        "sha256": found.sha256,
        "lines": found.lines,
        "trigger": found.trigger,
        "altered": found.altered,
        "origin": found.origin,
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


def match(found: Match) -> dict[str, Any]:
    return {
        "session": found.session,
        "title": found.title,
        "time": found.time,
        "hits": found.hits,
        "missing": found.missing,
    }


def activity(found: Activity) -> dict[str, Any]:
    return session(found.session) | {
        "day": found.day.isoformat(),
        "first": found.first,
        "last": found.last,
        "branches": found.branches,
        "asked": found.asked,
        "files": found.files,
    }
