"""The words in which every view describes messages and compactions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ccarchive.base import times
from ccarchive.base.text import count, one_line
from ccarchive.views.terminal import thousands

if TYPE_CHECKING:
    from ccarchive.diff.facts import Fact
    from ccarchive.sessions.changes import Diff
    from ccarchive.transcript.records import Record

KINDS = {
    "user": "You",
    "assistant": "Claude",
    "thinking": "Thinking",
    "tool_use": "Tool call",
    "tool_result": "Tool result",
    "attachment": "Attached",
    "system": "Client",
    "summary": "Summary",
}
TALK = ("user", "assistant")


def speaker(record: Record) -> str:
    return "Parent session" if record.kind == "user" and record.sidechain else KINDS[record.kind]


def own_words(record: Record) -> str:
    return "\n".join(
        f"{words.question} → {words.text}" if words.question else words.text
        for words in record.words
        if words.route != "plan"
    )


def tokens(before: int | None, after: int | None) -> str:
    if before is None:
        return ""
    return (
        f"{thousands(before)} tokens before"
        if after is None
        else f"{thousands(before)} → {thousands(after)} tokens"
    )


def heading(change: Diff, when: Callable[[str], str] = times.dated) -> list[str]:
    compaction = change.compaction
    if compaction is None:
        return ["No compaction"]
    which = (
        f"s {change.spans[0]} to {change.spans[-1]}" if change.spans else f" {compaction['number']}"
    )
    return [
        f"Compaction{which} of {change.total}",
        compaction["trigger"],
        when(compaction["time"]),
    ]


def totals(change: Diff) -> list[str]:
    compaction, removal = change.compaction, change.removal
    size = tokens(compaction["tokens_before"], compaction["tokens_after"]) if compaction else ""
    counts = [f"removed {count(len(removal.removed), 'message')}", f"kept {len(removal.kept):,}"]
    return [*filter(None, [size]), *([] if change.unavailable else counts)]


def verdict(change: Diff) -> str:
    """What to say when no lost decision was found."""
    losses = change.losses
    if not change.removal.summary:
        return "The summary has not been written to the transcript, so nothing can be compared."
    if losses.undecidable or change.incomplete:
        return "No lost decision was found in what could be checked."
    if losses.lost or not losses.said:
        return "No decision was lost."
    return "Nothing that you said was lost: the summary or the kept messages convey it all."


def caveats(change: Diff) -> Iterator[str]:
    removal = change.removal
    if change.unavailable:
        yield (
            "What this compaction removed is unavailable: the transcript opens with it, and no "
            "session with the earlier messages was found. `ccarchive snapshot --all` may find one."
        )
        return
    if undecidable := len(change.losses.undecidable):
        yield (
            f"Cannot tell whether {count(undecidable, 'thing')} you said survived: the summary is "
            "in another language, with nothing to compare."
        )
    if change.lines_of:
        yield (
            "This compaction was inherited; its lines are those of session "
            f"{one_line(change.lines_of)}."
        )
    if change.incomplete:
        yield "Some earlier history is unavailable, so what you said there was not checked."
    if removal.cleared:
        yield (
            f"The client cleared {count(len(removal.cleared), 'tool result')} without summarising."
        )
    if removal.unreadable:
        yield unreadable(removal.unreadable)


def unreadable(lines: int) -> str:
    return f"{count(lines, 'line')} could not be read: torn, too long or too deep. No byte is lost."


def fact_groups(change: Diff) -> Iterator[tuple[str, list[Fact]]]:
    from ccarchive.diff.facts import Fact

    facts = change.facts
    commands = [
        Fact(
            f"[exit {command.exit_code}] {command.text}" if command.exit_code else command.text,
            command.line,
        )
        for command in facts.commands
    ]
    groups = {
        "Approved plans": facts.plans,
        "Open tasks": facts.open_tasks,
        "Files edited": facts.edited,
        "Files read": facts.read,
        "Commands": commands,
        "URLs": facts.urls,
    }
    return ((title, found) for title, found in groups.items() if found)
