"""`diff --stat` and `diff --full`."""

from __future__ import annotations

from collections.abc import Iterator

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line, shorten
from ccarchive.sessions.diff import Diff
from ccarchive.transcript.records import Record
from ccarchive.views import labels, terminal
from ccarchive.views.diff import rows, wording
from ccarchive.views.diff.rows import Pointers
from ccarchive.views.terminal import paint

_COLOURS = {"user": "green", "assistant": "cyan"}


def stat(change: Diff, pointers: Pointers, columns: int) -> Iterator[str]:
    yield from rows.header(change, pointers, columns)
    table = []
    for kind, label in labels.KINDS.items():
        removed = [len(record.text) for record in change.removed if record.kind == kind]
        kept = [len(record.text) for record in change.kept if record.kind == kind]
        if removed or kept:
            figures = (len(removed), sum(removed), len(kept), sum(kept))
            table.append([label, *(f"{figure:,}" for figure in figures)])
    if table:
        heads = ["", "removed", "characters", "kept", "characters"]
        yield from terminal.table(heads, table, range(1, 5))
        yield ""
    if change.compaction and not change.unavailable:
        losses = change.losses
        yield f"New summary: {count(len(change.summary), 'character')}"
        yield (
            f"You said {count(losses.said, 'thing')}: {len(losses.lost)} may be lost, "
            f"{count(len(losses.decisions), 'decision')} among them"
        )
    if change.given_back:
        yield f"Given back to Claude: {count(len(change.given_back), 'thing')} you said"
    if change.removal.rewound:
        rewound = count(change.removal.rewound, "message")
        yield f"Rewound earlier, so neither removed nor kept: {rewound}"
    yield from rows.caveats(change, columns)


def full(change: Diff, pointers: Pointers, columns: int) -> Iterator[str]:
    yield from rows.header(change, pointers, columns)
    caveats = rows.caveats(change, columns)
    if caveats:
        yield from [*caveats, ""]
    if change.compaction and not change.unavailable:
        yield from _judgement(change, columns)
    yield from _facts(change, columns)
    if change.summary:
        yield paint("The summary that replaced it", "bold")
        yield from _signed(change.summary, paint("+ ", "green"))
        yield ""
    if not change.unavailable:
        yield from _messages(change, "Removed", change.removed, paint("- ", "red"))
        yield from _messages(change, "Kept", change.kept, "  ")


def _judgement(change: Diff, columns: int) -> Iterator[str]:
    losses, titles = change.losses, wording.titles(change)
    if not losses.decisions:
        yield from [*terminal.paragraph(wording.verdict(change), columns), ""]
    if change.given_back:
        yield from [rows.legend(change, columns), ""]
    groups = {
        titles.decisions: losses.decisions,
        titles.others: losses.others,
        titles.unchecked: losses.unchecked,
    }
    for title, items in groups.items():
        if items:
            yield rows.title(title, len(items))
            for item in items:
                yield from rows.whole(change, item, columns)
            yield ""
    if change.findings:
        yield rows.title(titles.findings, len(change.findings))
        for finding in change.findings:
            yield from rows.finding(change, finding, columns, None)
        yield ""
    if change.given_back:
        yield rows.title("Given back to Claude", len(change.given_back))
        for given in change.given_back:
            yield _numbered(given.line, shorten(given.text, columns - 10))
        yield ""


def _facts(change: Diff, columns: int) -> Iterator[str]:
    for title, facts in wording.fact_groups(change):
        yield rows.title(title, len(facts))
        for text, line in facts:
            if title.startswith("Files"):  # a path is told from its neighbours by its end
                yield _numbered(line, one_line(text))
            else:
                yield _numbered(line, shorten(text, columns - 10))
        if facts is change.facts.edited:
            yield paint("  Every version of one: ccarchive files PATH", "dim")
        yield ""


def _messages(change: Diff, title: str, records: tuple[Record, ...], sign: str) -> Iterator[str]:
    yield rows.title(title, len(records))
    for record in records:
        place = paint(f"L{record.line} {times.clock(record.time)}", "dim")
        caption = f"{place} {paint(labels.speaker(record), _COLOURS.get(record.kind, 'dim'))}"
        if record in change.removal.cleared:
            caption += paint(" cleared", "dim")
        elif record in change.removal.resent:
            caption += paint(" sent again", "dim")
        yield caption
        yield from _signed(record.text, sign)
    yield ""


def _numbered(line: int, text: str) -> str:
    return f"  {paint(f'L{line:<6}', 'dim')} {text}"


def _signed(text: str, sign: str) -> Iterator[str]:
    return (sign + line for line in harmless(text).split("\n"))
