"""The words in which every view describes messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccarchive.base.text import count
from ccarchive.views.terminal import thousands

if TYPE_CHECKING:
    from ccarchive.transcript.records import Record

KINDS = {
    "user": "You",
    "assistant": "Claude",
    "thinking": "Thinking",
    "tool_use": "Tool call",
    "tool_result": "Tool result",
    "attachment": "Attached",
    "system": "Claude Code",
    "summary": "Summary",
}
TALK = ("user", "assistant")


def speaker(record: Record) -> str:
    if record.kind == "user" and record.sidechain:
        return "Parent session"
    return KINDS[record.kind]


def own_words(record: Record) -> str:
    rows = []
    for words in record.said:
        if words.question:
            rows.append(f"{words.question} → {words.text}")
        else:
            rows.append(words.text)
    return "\n".join(rows)


def tokens(before: int | None, after: int | None) -> str:
    if before is None:
        return ""
    if after is None:
        return f"{thousands(before)} tokens before"
    return f"{thousands(before)} → {thousands(after)} tokens"


def unreadable(lines: int) -> str:
    return f"{count(lines, 'line')} could not be read: torn, too long or too deep. No byte is lost."
