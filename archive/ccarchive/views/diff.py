"""A compaction in the terminal: one screen, its figures, or all of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line, shorten, width
from ccarchive.diff.digest import Said, said_in
from ccarchive.diff.lost import Lost
from ccarchive.sessions.changes import Diff
from ccarchive.views import conversation, labels, terminal
from ccarchive.views.terminal import paint

_SCREEN_ROWS = 23
_GUTTER = 16


class Pointers(NamedTuple):
    """How the user can name this diff, and the snapshot before it, in a further command."""

    label: str
    diff: str
    before: str | None


def screen(change: Diff, pointers: Pointers, columns: int) -> list[str]:
    head = _header(change, pointers, columns)
    foot = [row for note in labels.caveats(change) for row in terminal.paragraph(note, columns)]
    if change.unavailable:
        return [*head, *foot]
    foot = [
        *_also_gone(change, columns),
        *foot,
        *_summary_opening(change, columns),
        *_next_steps(change, pointers),
    ]
    room = max(_SCREEN_ROWS - len(head) - len(foot) - 1, 5)
    body = _your_words(change, columns, room) if change.compaction else []
    return [*head, *body, *([""] if body else []), *foot]


def stat(change: Diff, pointers: Pointers, columns: int) -> Iterator[str]:
    yield from _header(change, pointers, columns)
    rows = []
    for kind, label in labels.KINDS.items():
        removed = [len(record.text) for record in change.removal.removed if record.kind == kind]
        kept = [len(record.text) for record in change.removal.kept if record.kind == kind]
        if removed or kept:
            rows.append(
                [label, *(f"{n:,}" for n in (len(removed), sum(removed), len(kept), sum(kept)))]
            )
    if rows:
        yield from terminal.table(
            ["", "removed", "characters", "kept", "characters"], rows, range(1, 5)
        )
        yield ""
    if change.compaction and not change.unavailable:
        found = change.losses
        yield f"New summary: {count(len(change.removal.summary), 'character')}"
        among = f", {count(len(found.decisions), 'decision')} among them" if found.lost else ""
        yield f"You said {count(found.said, 'thing')}: {len(found.lost)} lost{among}"
    if rewound := change.removal.rewound:
        yield f"Rewound earlier, so neither removed nor kept: {count(rewound, 'message')}"
    for note in labels.caveats(change):
        yield from terminal.paragraph(note, columns)


def full(change: Diff, pointers: Pointers, columns: int) -> Iterator[str]:
    yield from _header(change, pointers, columns)
    for note in labels.caveats(change):
        yield from [*terminal.paragraph(note, columns), ""]
    found, removal = change.losses, change.removal
    if change.compaction and not change.unavailable and not found.decisions:
        yield from (paint(labels.verdict(change), "green"), "")
    groups = {
        "Decisions the summary lost": found.decisions,
        "Other things you said that are gone": [item for item in found.lost if not item.decision],
        "Cannot tell": _unjudged(change, found.undecidable),
    }
    for title, items in groups.items():
        if items:
            yield paint(f"{title} ({len(items)})", "bold")
            yield from (row for item in items for row in _item(change, item, columns, None))
            yield ""
    for title, facts in labels.fact_groups(change):
        yield paint(f"{title} ({len(facts)})", "bold")
        for text, line in facts:
            # A path is told from its neighbours by its end.
            shown = one_line(text) if title.startswith("Files") else shorten(text, columns - 10)
            yield f"  {paint(f'L{line:<6}', 'dim')} {shown}"
        yield ""
    if removal.summary:
        yield paint("The summary that replaced it", "bold")
        yield from [*conversation.body(removal.summary, "+ "), ""]
    if change.unavailable:
        return
    for title, records, sign in (("Removed", removal.removed, "- "), ("Kept", removal.kept, "  ")):
        yield paint(f"{title} ({len(records):,})", "bold")
        for record in records:
            note = (
                "cleared"
                if record in removal.cleared
                else "sent again" * (record in removal.resent)
            )
            yield conversation.caption(record, labels.speaker(record), note)
            yield from conversation.body(record.text, sign)
        yield ""


def _header(change: Diff, pointers: Pointers, columns: int) -> list[str]:
    first = " · ".join(labels.heading(change, times.friendly))
    label = f"({shorten(pointers.label, 40)})"
    room = columns - width(first) - width(label) - 6
    title = f' · "{shorten(change.title, room)}"' if change.title and room > 8 else ""
    return [f"{paint(first, 'bold')}{title} {label}", " · ".join(labels.totals(change)), ""]


def _your_words(change: Diff, columns: int, room: int) -> list[str]:
    found, rows = change.losses, []
    if not found.decisions:
        rows += [paint(row, "green") for row in terminal.paragraph(labels.verdict(change), columns)]
    others = [item for item in reversed(found.lost) if not item.decision]
    sections = {
        "Decisions the summary lost": found.decisions,
        "Possible decisions that cannot be checked": _unjudged(change, found.unchecked_rules[::-1]),
    }
    if not any(sections.values()):
        said = [s for s in reversed(said_in(change.removal.removed)) if s.route != "plan"]
        sections = (
            {"Other things you said that are gone": others}
            if others
            else {"Your words that left the context": _unjudged(change, said)}
        )
    for title, items in sections.items():
        if items and room - len(rows) >= 3:
            rows += _section(change, title, items, columns, room - len(rows))
    return rows


def _section(change: Diff, title: str, items: list[Lost], columns: int, room: int) -> list[str]:
    """As many of `items` as there is room for, shown in the order in which they were said."""
    heading = paint(f"{title} ({len(items)})", "bold")
    went = {item.went_at for item in items}
    if change.total > 1 and change.compaction and change.compaction["number"] in went:
        heading += paint(" · at this compaction" + ", unless noted" * (len(went) > 1), "dim")
    most_rows = min(max((room - 1) // len(items) - 1, 2 if items[0].decision else 1), 6)
    shown: list[tuple[tuple[str, int], list[str]]] = []
    for item in items:
        rows = _item(change, item, columns, most_rows)
        room -= len(rows)
        if shown and room < 1 + (item is not items[-1]):
            break
        shown.append(((item.said.time or "", item.said.line), rows))
    more = [paint(f"  … and {len(items) - len(shown)} more", "dim")] * (len(shown) < len(items))
    return [heading, *(row for _, rows in sorted(shown) for row in rows), *more]


def _unjudged(change: Diff, said: list[Said]) -> list[Lost]:
    return [Lost(one, [], False, "", change.lines_of or change.session, 0) for one in said]


def _item(change: Diff, item: Lost, columns: int, most_rows: int | None) -> list[str]:
    room = columns - _GUTTER
    rows = terminal.marked(item.said.text, sorted(item.missing), room, most_rows)
    if item.question and most_rows != 1:
        rows = _annotated(rows, f"← asked: {item.question}", room, most_rows)
    origin = [] if most_rows else [times.dated(item.said.time)[:10]]
    if item.session != (change.lines_of or change.session):
        origin.append(f"in session {item.session[:8]}")
    is_this = change.compaction and item.went_at == change.compaction["number"]
    if item.went_at and not (most_rows and (is_this or change.total == 1)):
        origin.append(f"went at compaction {item.went_at}")
    if origin:
        rows = _annotated(rows, f"({', '.join(origin)})", room, most_rows)
    place = f"  {times.clock(item.said.time)}  L{item.said.line}".ljust(_GUTTER - 1) + " "
    return [paint(place, "dim") + rows[0], *(" " * _GUTTER + row for row in rows[1:])]


def _annotated(rows: list[str], note: str, room: int, most_rows: int | None) -> list[str]:
    """The note goes at the end of the last row if it fits there."""
    if width(harmless(rows[-1])) + width(one_line(note)) + 2 <= room:
        return [*rows[:-1], f"{rows[-1]}  {paint(one_line(note), 'dim')}"]
    return rows + [paint(row, "dim") for row in terminal.marked(note, [], room, most_rows and 2)]


def _also_gone(change: Diff, columns: int) -> list[str]:
    facts, found = change.facts, change.losses
    others = len(found.lost) - len(found.decisions) if found.decisions else 0
    failed = f", {len(facts.failed)} failed" if facts.failed else ""
    amounts = [
        (others, count(others, "other thing") + " you said"),
        (len(facts.read), count(len(facts.read), "file") + " read"),
        (
            len(facts.edited),
            f"{len(facts.edited)} edited"
            if facts.read
            else count(len(facts.edited), "file") + " edited",
        ),
        (len(facts.commands), count(len(facts.commands), "command") + failed),
        (len(facts.urls), count(len(facts.urls), "URL")),
        (len(facts.plans), count(len(facts.plans), "approved plan")),
        (len(facts.open_tasks), count(len(facts.open_tasks), "open task")),
    ]
    parts = [words for amount, words in amounts if amount]
    return (
        terminal.joined([f"Also gone: {parts[0]}", *parts[1:]], columns, " " * 11) if parts else []
    )


def _summary_opening(change: Diff, columns: int) -> list[str]:
    summary = change.removal.summary
    if not summary:
        return []
    lead = f"Summary ({count(len(summary), 'character')}): "
    opening = summary.partition("Summary:\n")[2] or summary.partition("\n")[2] or summary
    opening = re.sub(r"(?i)\A\W*1\W+Primary Request(?: and Intent)?:\W*", "", opening)
    return [
        lead + paint(shorten(opening.partition("\n\nIf you need")[0], columns - len(lead)), "dim")
    ]


def next_steps(change: Diff, pointers: Pointers) -> dict[str, str]:
    steps = {"everything": f"ccarchive diff {pointers.diff} --full"}
    if pointers.before and change.losses.decisions:
        steps["decisions"] = f"ccarchive restore {pointers.before} --decisions"
    if pointers.before and not change.agent:
        steps["go back"] = f"ccarchive restore {pointers.before} --resume"
    return steps


def _next_steps(change: Diff, pointers: Pointers) -> list[str]:
    steps = next_steps(change, pointers)
    return [f"  {name:<12}{paint(command, 'cyan')}" for name, command in steps.items()]
