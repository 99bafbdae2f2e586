"""The rows that the terminal views of a diff share."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, one_line, shorten, width
from ccarchive.diff.findings import Finding
from ccarchive.diff.lost import Lost
from ccarchive.sessions.diff import Diff
from ccarchive.views import terminal
from ccarchive.views.diff import wording
from ccarchive.views.terminal import paint

GIVEN_BACK = "↩"
_GUTTER = 16
_FOLLOWING = 2000  # more of a message than any screen shows


class Pointers(NamedTuple):
    """How the user can name this diff, and the snapshot before it, in a further command."""

    label: str
    diff: str
    before: str | None


def header(change: Diff, pointers: Pointers, columns: int) -> list[str]:
    first = " · ".join(wording.heading(change, times.friendly))
    label = f"({shorten(pointers.label, 40)})"
    room = columns - width(first) - width(label) - 6
    title = ""
    if change.title and room > 8:
        title = f' · "{shorten(change.title, room)}"'
    return [f"{paint(first, 'bold')}{title} {label}", " · ".join(wording.totals(change)), ""]


def caveats(change: Diff, columns: int) -> list[str]:
    rows = []
    for caveat in wording.caveats(change):
        rows += terminal.paragraph(caveat, columns)
    return rows


def title(words: str, number: int) -> str:
    return paint(f"{words} ({number:,})", "bold")


def legend(change: Diff, columns: int) -> str:
    things = count(len(change.given_back), "thing")
    text = f"  Claude was given back {things} you said; {GIVEN_BACK} marks those listed here."
    return paint(shorten(text, columns), "dim")


def brief(change: Diff, item: Lost, columns: int, most_rows: int) -> list[str]:
    """The clause that matters most, with as much of the message around it as fits."""
    room = columns - _GUTTER
    text, marks = item.said.text, sorted(item.missing)
    if width(text[: room * most_rows]) > (room - 8) * most_rows:
        start, end = item.missing[0]
        marks = [(0, end - start)]
        text = text[start : end + _FOLLOWING]
        if start:
            text, marks = f"…{text}", [(1, end - start + 1)]
    rows = terminal.marked(text, marks, room, most_rows)
    if item.question and most_rows > 2:
        rows = _noted(rows, f"← asked: {item.question}", room, most_rows - 1)
    elif item.question:
        rows = _noted(rows, f"← {_gist(item.question, room)}", room, 1)
    if item.session != change.own:
        rows = _noted(rows, f"(in session {item.session[:8]})", room, 1)
    return _placed(change, item, rows)


def whole(change: Diff, item: Lost, columns: int) -> list[str]:
    room = columns - _GUTTER
    rows = terminal.marked(item.said.text, sorted(item.missing), room)
    if item.question:
        rows = _noted(rows, f"← asked: {item.question}", room, None)
    notes = [times.dated(item.said.time)[:10]]
    if item.session != change.own:
        notes.append(f"in session {item.session[:8]}")
    if item not in change.losses.unchecked:
        notes.append(f"went at compaction {item.went_at}")
    if not change.asked:
        notes.append(f"score {item.score:.2f}")
    return _placed(change, item, _noted(rows, f"({', '.join(notes)})", room, None))


def finding(change: Diff, found: Finding, columns: int, most_rows: int | None) -> list[str]:
    room = columns - _GUTTER
    rows = terminal.marked(found.text, [], room, most_rows)
    if found.session != change.own:
        rows = _noted(rows, f"(in session {found.session[:8]})", room, 1)
    return _indented(paint(f"{'':9}L{found.line}".ljust(_GUTTER - 1), "dim"), rows)


def _gist(question: str, room: int) -> str:
    """The option that was picked follows the question, and says more than it."""
    if width(question) <= room - 3:
        return question
    return question.partition("? ")[2] or question


def _placed(change: Diff, item: Lost, rows: list[str]) -> list[str]:
    mark = " "
    if change.was_given_back(item):
        mark = paint(GIVEN_BACK, "green")
    place = f"{times.clock(item.said.time)}  L{item.said.line}".ljust(_GUTTER - 3)
    return _indented(f"{mark} {paint(place, 'dim')}", rows)


def _indented(gutter: str, rows: list[str]) -> list[str]:
    return [f"{gutter} {rows[0]}", *(" " * _GUTTER + row for row in rows[1:])]


def _noted(rows: list[str], note: str, room: int, most_rows: int | None) -> list[str]:
    """The note goes at the end of the last row if it fits there."""
    note = one_line(note)
    if width(one_line(rows[-1])) + width(note) + 2 <= room:
        return [*rows[:-1], f"{rows[-1]}  {paint(note, 'dim')}"]
    return rows + [paint(row, "dim") for row in terminal.marked(note, [], room, most_rows)]
