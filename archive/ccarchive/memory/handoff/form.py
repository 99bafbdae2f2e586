"""What a handoff holds, and the JSON that it is written as. `reading` is the way back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

VERSION = 1
CLAUDE, SUMMARY = "Claude", "the summary"


class Item(NamedTuple):
    text: str
    line: int | None = None
    asked: str = ""
    session: str = ""  # if the line is in another session than the handoff's
    by: str = ""  # whose words these are, in a field that otherwise holds the user's


class File(NamedTuple):
    path: str
    sha256: str
    line: int | None = None
    field: str = ""  # where a handoff that was read names it


class Test(NamedTuple):
    command: str
    exit_code: int
    time: str
    line: int | None


class Handoff(NamedTuple):
    session: str
    created: str
    branch: str
    goal: Item | None
    first_request: Item | None
    latest_request: Item | None
    next_action: Item | None
    conclusions: list[Item]
    findings: list[Item]
    summary: Item | None
    plan: Item | None
    pins: list[str]
    decisions: list[Item]
    pending: list[Item]
    tasks: list[Item]
    files: list[File]
    tests: list[Test]


def to_json(handoff: Handoff) -> dict[str, object]:
    return {
        "version": VERSION,
        "session": handoff.session,
        "createdAt": handoff.created,
        "branch": handoff.branch or None,
        "goal": _item(handoff.goal),
        "firstRequest": _item(handoff.first_request),
        "latestRequest": _item(handoff.latest_request),
        "nextAction": _item(handoff.next_action),
        "pendingDecisions": _items(handoff.pending),
        "openTasks": _items(handoff.tasks),
        "conclusions": _items(handoff.conclusions),
        "findings": _items(handoff.findings),
        "pins": handoff.pins,
        "decisions": _items(handoff.decisions),
        "approvedPlan": _item(handoff.plan),
        "summary": _item(handoff.summary),
        "files": [{"path": f.path, "sha256": f.sha256, "line": f.line} for f in handoff.files],
        "testEvidence": list(map(_test, handoff.tests)),
    }


def _item(item: Item | None) -> dict[str, object] | None:
    if item is None:
        return None
    fields = {
        "text": item.text,
        "line": item.line,
        "asked": item.asked,
        "session": item.session,
        "by": item.by,
    }
    return {name: value for name, value in fields.items() if value}


def _items(items: Sequence[Item]) -> list[object]:
    return list(map(_item, items))


def _test(test: Test) -> dict[str, object]:
    return {
        "command": test.command,
        "exitCode": test.exit_code,
        "checkedAt": test.time,
        "line": test.line,
    }
