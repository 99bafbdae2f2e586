"""`restore --decisions`: lost decisions as Markdown, to paste into the chat or CLAUDE.md."""

from __future__ import annotations

from collections.abc import Iterator

from ccarchive.base import times
from ccarchive.diff.lost import Lost
from ccarchive.sessions.diff import Diff
from ccarchive.views.conversation import inline, quoted


def decisions(change: Diff) -> list[str]:
    """Empty if there are none."""
    unchecked = [item for item in change.losses.unchecked if item.decision]
    items = change.losses.decisions + unchecked
    if not items:
        return []
    lines = [
        "## Decisions from earlier in this session",
        "",
        "The user said these before a compaction, and the summary may lack them. They are history,",
        "not new requests, and anything said later takes precedence.",
        "",
    ]
    for item in sorted(items, key=lambda item: (item.said.time or "", item.said.line)):
        lines += _entry(item)
    return lines


def _entry(item: Lost) -> Iterator[str]:
    label = f"- {times.dated(item.said.time)} (line {item.said.line})"
    if item.question:
        label += f", Claude asked: {inline(item.question)}"
    yield label
    for row in quoted(item.excerpt):
        yield f"  {row}"
