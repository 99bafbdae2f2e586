"""Pieces that the terminal views share. Each gives lines; colour is dropped later if unwanted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import click

from ccarchive.base import shells, text

_LEAD_IN = 13
_STYLES = {
    "bold": click.style("{}", bold=True),
    "dim": click.style("{}", dim=True),
    "mark": click.style("{}", "yellow", bold=True),
    **{colour: click.style("{}", colour) for colour in ("red", "green", "yellow", "cyan")},
}
_LONG_WORD = 10


def paint(words: str, style: str) -> str:
    if not words:
        return ""
    return _STYLES[style].format(words)


def wrap(words: str, columns: int) -> Iterator[tuple[int, int]]:
    """Where each row of one line starts and ends: at a space, if there is one near the edge."""
    start, columns = 0, max(columns, 10)
    while start < len(words):
        end = start + text.fitting(words[start : start + columns * 2], columns)
        if end < len(words) and (space := words.rfind(" ", start + columns // 4, end + 1)) > start:
            end = space
        yield start, end
        start = end
        if words.startswith(" ", end):
            start += 1


def paragraph(words: str, columns: int, indent: str = "") -> list[str]:
    rows = []
    for line in text.harmless(words).expandtabs(4).split("\n"):
        rows += [indent + line[a:b] for a, b in wrap(line, columns - len(indent))] or [""]
    return rows


def marked(
    words: str, spans: Sequence[tuple[int, int]], columns: int, most_rows: int | None = None
) -> list[str]:
    """`words` wrapped, with `spans` highlighted. If cut, it starts near the first span."""
    line, marks, position = "", [], 0
    for start, end in spans:
        line += _flat(words[position:start])
        piece = _flat(words[start:end])
        marks.append((len(line), len(line) + len(piece)))
        line += piece
        position = end
    line += _flat(words[position:])
    if most_rows and marks and text.width(line[: marks[0][1]]) > columns * most_rows - 10:
        skipped = marks[0][0] - _LEAD_IN
        if skipped > 0:
            line = "…" + line[skipped + 1 :]
            marks = [(start - skipped, end - skipped) for start, end in marks]
    if most_rows:
        line = line[: columns * (most_rows + 1)]
    places = list(wrap(line.rstrip(), columns - 1))
    rows = [_highlighted(line, start, end, marks) for start, end in places[:most_rows]]
    if len(rows) < len(places):
        rows[-1] += "…"
    return rows or [""]


def joined(parts: Iterable[str], columns: int, indent: str = "") -> list[str]:
    """Parts with dots between them, in as few rows as will hold them."""
    rows: list[str] = []
    for part in parts:
        if rows and text.width(f"{rows[-1]} · {part}") <= columns:
            rows[-1] += f" · {part}"
        elif rows:
            rows.append(indent + part)
        else:
            rows.append(part)
    return rows


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    right: Sequence[int] = (),
    columns: int = 0,
) -> Iterator[str]:
    """Given `columns`, the last cell is shortened to fit.

    Not rich's tables: they take 25 ms to import, and seconds to lay out thousands of rows.
    """
    widths = [max(map(text.width, column)) for column in zip(header, *rows, strict=True)]
    room = max(columns - sum(widths[:-1]) - 2 * len(widths[:-1]), 5)

    def laid_out(row: Sequence[str]) -> str:
        cells = [text.pad(cell, width) for cell, width in zip(row, widths, strict=True)]
        for index in right:
            cells[index] = row[index].rjust(widths[index])
        if columns:
            cells[-1] = text.shorten(row[-1], room)
        return "  ".join(cells).rstrip()

    yield paint(laid_out(header), "dim")
    yield from map(laid_out, rows)


def thousands(tokens: int | None) -> str:
    if tokens is None:
        return "?"
    if tokens < 1000:
        return str(tokens)
    return f"{round(tokens / 1000)}k"


def argument(name: str) -> str:
    """A name inside a command that the user may paste."""
    if name.startswith("-") and "." in name:
        name = f"./{name}"
    return shells.quote(text.one_line(name))


def _flat(words: str) -> str:
    return re.sub(r"\s+", " ", text.harmless(words))


def _highlighted(line: str, start: int, end: int, marks: list[tuple[int, int]]) -> str:
    row, position = "", start
    for first, last in marks:
        first, last = max(first, position), min(last, end)
        if first < last:
            row += line[position:first] + paint(line[first:last], "mark")
            position = last
    return row + line[position:end]


def word_start(text: str, place: int) -> int:
    """Of the word at `place`, unless that is long, as in a language without spaces."""
    for start in range(place, place - _LONG_WORD, -1):
        if start <= 0 or text[start - 1].isspace():
            return max(start, 0)
    return place
