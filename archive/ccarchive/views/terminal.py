"""Pieces that the terminal views share. Each gives lines; colour is dropped later if unwanted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ccarchive.base import text

_CODES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "cyan": "36",
    "mark": "1;33",
}


def paint(words: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{words}\x1b[0m" if words else ""


def wrap(words: str, columns: int) -> Iterator[tuple[int, int]]:
    """Where each row of one line starts and ends: at a space, if there is one near the edge."""
    start, columns = 0, max(columns, 10)
    while start < len(words):
        end = start + text.fitting(words[start : start + columns * 2], columns)
        if end < len(words) and (space := words.rfind(" ", start + columns // 4, end + 1)) > start:
            end = space
        yield start, end
        start = end + (words[end : end + 1] == " ")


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
        marks.append((len(line), len(line := line + _flat(words[start:end]))))
        position = end
    line += _flat(words[position:])
    if most_rows and marks and text.width(line[: marks[0][1]]) > columns * most_rows - 10:
        skipped = max(marks[0][0] - 12, 0)
        line = "…" * bool(skipped) + line[skipped:]
        marks = [(a - skipped + bool(skipped), b - skipped + bool(skipped)) for a, b in marks]
    line = line[: columns * (most_rows + 1)] if most_rows else line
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
        else:
            rows.append(indent + part if rows else part)
    return rows


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    right: Sequence[int] = (),
    columns: int = 0,
) -> Iterator[str]:
    """Given `columns`, the last cell is shortened to fit."""
    widths = [max(text.width(row[i]) for row in [header, *rows]) for i in range(len(header))]
    room = max(columns - sum(widths[:-1]) - 2 * len(widths[:-1]), 5)
    for row in [header, *rows]:
        cells = [
            c.rjust(widths[i]) if i in right else text.pad(c, widths[i]) for i, c in enumerate(row)
        ]
        line = "  ".join(
            [*cells[:-1], text.shorten(row[-1], room) if columns else cells[-1]]
        ).rstrip()
        yield paint(line, "dim") if row is header else line


def thousands(tokens: int | None) -> str:
    return "?" if tokens is None else f"{round(tokens / 1000)}k" if tokens >= 1000 else str(tokens)


def argument(name: str) -> str:
    """A name inside a command that the user may paste."""
    import shlex

    return shlex.quote(text.one_line(f"./{name}" if name.startswith("-") and "." in name else name))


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
