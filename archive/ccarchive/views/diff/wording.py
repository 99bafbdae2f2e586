"""The words in which every view describes a diff. They claim no more than is known."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, one_line
from ccarchive.diff.facts import Fact
from ccarchive.sessions.diff import Diff
from ccarchive.transcript.counts import Disagreement
from ccarchive.views import labels
from ccarchive.views.terminal import thousands


class Titles(NamedTuple):
    decisions: str
    others: str
    findings: str
    unchecked: str = "Cannot be checked against a summary in another language"


def titles(change: Diff) -> Titles:
    if change.asked:
        return Titles(
            "Decisions the summary lost, as judged by Claude",
            "Other things you said that it lost",
            "Claude's findings that it lost",
        )
    return Titles(
        "Decisions the summary may have lost",
        "Other things you said that it may have lost",
        "Claude's findings that it may have lost",
    )


def heading(change: Diff, when: Callable[[str], str] = times.dated) -> list[str]:
    compaction = change.compaction
    if compaction is None:
        return ["No compaction"]
    which = f"Compaction {compaction.number}"
    if change.spans:
        which = f"Compactions {change.spans[0]} to {change.spans[-1]}"
    return [f"{which} of {change.total}", compaction.trigger, when(compaction.time)]


def totals(change: Diff) -> list[str]:
    parts = []
    if change.compaction and change.compaction.tokens_before is not None:
        parts.append(labels.tokens(change.compaction.tokens_before, change.compaction.tokens_after))
    if not change.unavailable:
        parts += [f"removed {count(len(change.removed), 'message')}", f"kept {len(change.kept):,}"]
    return parts


def verdict(change: Diff) -> str:
    """What to say when no lost decision was found."""
    if not change.summary and change.removal.unreadable:
        return "The summary is torn, or has not been written yet, so nothing can be compared."
    if not change.summary:
        return "The summary has not been written to the transcript, so nothing can be compared."
    if not change.losses.said:
        return "No words of yours were found before this compaction."
    among = f"in {count(change.losses.said, 'thing')} you said"
    if change.asked:
        return f"Claude found no lost decision {among}."
    return f"No lost decision stands out {among}. The check can miss one."


def caveats(change: Diff) -> Iterator[str]:
    removal = change.removal
    if change.unavailable:
        yield (
            "What this compaction removed is unavailable: the transcript opens with it, and no "
            "session with the earlier messages was found. `ccarchive snapshot --all` may find one."
        )
        return
    if change.losses.unchecked:
        yield (
            f"Cannot tell whether {count(len(change.losses.unchecked), 'thing')} you said "
            "survived: the summary is in another language, with nothing to compare."
        )
    if change.lines_of:
        yield (
            "This compaction was inherited; its lines are those of session "
            f"{one_line(change.lines_of)}."
        )
    if change.incomplete:
        yield "Some earlier history is unavailable, so what you said there was not checked."
    if removal.check.disagreements:
        yield _disagreement(max(removal.check.disagreements, key=lambda found: found.tokens))
    if removal.cleared:
        cleared = count(len(removal.cleared), "tool result")
        yield f"Claude Code cleared {cleared} without summarising."
    if removal.unreadable:
        yield labels.unreadable(removal.unreadable)


def _disagreement(found: Disagreement) -> str:
    tokens = f"about {thousands(found.tokens)} tokens"
    if found.kind == "counted":
        return (
            f"The token counts at line {found.line} show that {tokens} called rewound were still "
            "in the context, so the list of what was removed is not exact."
        )
    return (
        f"The context shrank by {tokens} at line {found.line} with no record of why, so some of "
        "these messages may have left it earlier."
    )


def fact_groups(change: Diff) -> list[tuple[str, list[Fact]]]:
    facts = change.facts
    commands = []
    for command in facts.commands:
        text = command.text
        if command.exit_code:
            text = f"[exit {command.exit_code}] {text}"
        commands.append(Fact(text, command.line))
    groups = {
        "Approved plans": facts.plans,
        "Open tasks": facts.open_tasks,
        "Files edited": facts.edited,
        "Files read": facts.read,
        "Commands": commands,
        "URLs": facts.urls,
    }
    return [(title, found) for title, found in groups.items() if found]
