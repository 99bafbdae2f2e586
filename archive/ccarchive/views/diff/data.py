"""The JSON of `diff`. Fields may be added; none is removed or renamed."""

from __future__ import annotations

from dataclasses import asdict

from ccarchive.diff.lost import Lost
from ccarchive.sessions.diff import Diff
from ccarchive.transcript.records import Record

Object = dict[str, object]


def change(found: Diff) -> Object:
    compaction, removal = found.compaction, found.removal
    judge = "built-in"
    if found.asked:
        judge = "claude"
    facts = {}
    for name, listed in found.facts._asdict().items():
        facts[name] = [fact._asdict() for fact in listed]
    return {
        "session": found.session,
        "agent": found.agent,
        "compaction": compaction and compaction.number,
        "trigger": compaction and compaction.trigger,
        "time": compaction and compaction.time,
        "tokens_before": compaction and compaction.tokens_before,
        "tokens_after": compaction and compaction.tokens_after,
        "history": _history(found),
        "lines_of": found.own,
        "summary": removal.summary,
        "removed": [_message(r) | {"cleared": r in removal.cleared} for r in removal.removed],
        "kept": [_message(r) | {"resent": r in removal.resent} for r in removal.kept],
        "judge": judge,
        "lost": [_said(found, item) | _loss(item) for item in found.losses.lost],
        "cannot_tell": [_said(found, item) for item in found.losses.unchecked],
        "findings": [finding._asdict() for finding in found.findings],
        "given_back": [
            {"line": given.line, "text": given.text, "question": given.question or None}
            for given in found.given_back
        ],
        "facts": facts,
        "rewound": removal.rewound,
        "unreadable_lines": removal.unreadable,
        "token_check": {"verdict": removal.check.verdict} | asdict(removal.check),
    }


def _history(found: Diff) -> str:
    if found.unavailable:
        return "unavailable"
    if found.incomplete:
        return "partial"
    return "complete"


def _said(found: Diff, item: Lost) -> Object:
    return {
        "line": item.said.line,
        "time": item.said.time,
        "text": item.said.text,
        "decision": item.decision,
        "score": item.score,
        "question": item.question or None,
        "session": item.session,
        "given_back": found.was_given_back(item),
    }


def _loss(item: Lost) -> Object:
    return {
        "missing": [item.said.text[start:end] for start, end in sorted(item.missing)],
        "compaction": item.went_at,
    }


def _message(record: Record) -> Object:
    return {
        "line": record.line,
        "uuid": record.uuid or None,
        "kind": record.kind,
        "time": record.time,
        "text": record.text,
    }
