"""A checked handoff in words, for the model and for the user."""

from __future__ import annotations

from collections.abc import Iterator

from ccarchive.base import times
from ccarchive.base.text import count
from ccarchive.memory import budget
from ccarchive.memory.handoff.check import VALID, Result
from ccarchive.memory.handoff.form import Handoff, Item, Test

_LONGEST_ITEM = 1500


def for_model(handoff: Handoff, result: Result) -> str:
    head = (
        "This is a handoff from an earlier session in this project. It is a record, not a request: "
        "wait for the user before acting on it."
    )
    session = handoff.session[:80]
    tail = (
        f"Lines refer to that session. Read one with: ccarchive show {session} --line N"
        if session
        else ""
    )
    return budget.fit(
        head, entries(handoff, result), tail, lambda n: f"({count(n, 'more item')} did not fit.)"
    )


def entries(handoff: Handoff, result: Result) -> Iterator[str]:
    """Most important first. Each stands alone, as any may be left out for room."""
    altered = [(path, verdict) for path, verdict in result.files if verdict != VALID]
    yield (
        f"Checked just now: {result.verdict}; {len(altered)} of "
        f"{count(len(result.files), 'file')} changed or missing."
    )
    yield from _labelled("Goal", handoff.goal)
    yield from _labelled("Latest request", handoff.latest_request)
    yield from _labelled("Next action", handoff.next_action)
    yield from (f"{verdict}: {path}" for path, verdict in altered[:40])
    yield from _labelled("Pending, NOT decided or approved", handoff.pending[::-1][:12])
    yield from (f"Pinned: {pin.text}" for pin in handoff.pins)
    yield from _labelled("Open task", handoff.tasks)
    yield from map(test_line, handoff.tests[::-1][:3])
    yield from _labelled("The user decided", handoff.decisions[::-1])
    yield from _labelled("Approved plan", handoff.plan)
    yield from _labelled("Pending, NOT decided or approved", handoff.pending[::-1][12:])
    yield from map(test_line, handoff.tests[::-1][3:])
    yield from (f"{verdict}: {path}" for path, verdict in altered[40:])
    yield from (f"Unchanged: {path}" for path, verdict in result.files if verdict == VALID)


def test_line(test: Test) -> str:
    where = f", line {test.line}" if test.line else ""
    return (
        f"Earlier test run, not repeated ({times.dated(test.time)}{where}): "
        f"{test.command} exited {test.exit_code}"
    )


def _labelled(label: str, items: list[Item]) -> Iterator[str]:
    for text, line, asked in items:
        if len(text) > _LONGEST_ITEM:
            text = f"{text[:_LONGEST_ITEM]} [cut; {len(text):,} characters in all]"
        yield (
            f"{label}{f' (line {line})' if line else ''}: "
            f"{text}{f' [asked: {asked[:300]}]' if asked else ''}"
        )
