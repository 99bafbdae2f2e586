"""A conversation, for the terminal and as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line
from ccarchive.transcript.records import Record
from ccarchive.views import labels, terminal
from ccarchive.views.terminal import paint

if TYPE_CHECKING:
    from ccarchive.sessions.changes import Diff

_FOLDED_LINES, _FOLDED_LENGTH = 6, 500
_COLOURS = {"user": "cyan", "assistant": "green", "summary": "yellow"}


class Passage(NamedTuple):
    """One thing to show: a message, or with no speaker a compaction mark."""

    line: int
    time: str | None
    kind: str
    speaker: str
    text: str


def passages(
    records: Iterable[Record], numbers: dict[str, int], user_only: bool = False
) -> Iterator[Passage]:
    for record in records:
        if boundary := record.boundary:
            size = labels.tokens(boundary.tokens_before, boundary.tokens_after)
            parts = [f"Compaction {numbers.get(boundary.uuid, '')}".strip(), boundary.trigger, size]
            yield Passage(
                record.line, record.time, "compaction", "", " · ".join(filter(None, parts))
            )
            continue
        own = labels.own_words(record)
        if not (own and (user_only or record.kind == "user")):
            yield Passage(
                record.line, record.time, record.kind, labels.speaker(record), record.text
            )
        if own:
            yield Passage(record.line, record.time, "user", labels.KINDS["user"], own)


def caption(message: Record | Passage, speaker: str, note: str = "") -> str:
    place = f"L{message.line} {times.clock(message.time)}"
    return (
        f"{paint(place, 'dim')} {paint(speaker, _COLOURS.get(message.kind, 'dim'))} "
        f"{paint(note, 'dim')}"
    ).rstrip()


def body(text: str, sign: str) -> Iterator[str]:
    sign = paint(sign, {"- ": "red", "+ ": "green"}[sign]) if sign.strip() else sign
    return (sign + line for line in harmless(text).split("\n"))


def for_terminal(passage: Passage, columns: int, whole: bool, last_day: str) -> Iterator[str]:
    if (day := day_of(passage)) and day != last_day:
        yield paint(f"── {day}", "dim")
    if passage.kind == "compaction":
        yield paint(
            f"══ {passage.text} · {times.clock(passage.time)} · L{passage.line} ══", "yellow"
        )
    else:
        yield caption(passage, passage.speaker)
        text, hidden = (passage.text, "") if whole else _folded(passage)
        yield from (
            terminal.paragraph(text, columns, "  ")
            if passage.kind in labels.TALK
            else body(text, "  ")
        )
        yield from [paint(f"  … {hidden}", "dim")] if hidden else []
    yield ""


def day_of(passage: Passage) -> str:
    return times.dated(passage.time)[:10] if times.local(passage.time) else ""


def markdown(title: str, shown: Iterable[Passage]) -> Iterator[str]:
    yield from (f"# {_inline(title)}", "")
    for passage in shown:
        place = f"{times.dated(passage.time)} · line {passage.line}"
        if passage.kind == "compaction":
            yield from ("---", "", f"## {_inline(passage.text)} · {place}", "")
        else:
            yield from (f"**{passage.speaker}** · {place}", "")
            yield from (
                _quoted(passage.text) if passage.kind in labels.TALK else _fenced(passage.text)
            )
            yield ""


def decisions_markdown(change: Diff) -> Iterator[str]:
    yield "## Decisions from earlier in this session"
    if change.losses.decisions:
        yield from ("", "The user said these, and compaction dropped them:", "")
    for item in sorted(
        change.losses.decisions, key=lambda item: (item.said.time or "", item.said.line)
    ):
        asked = f", Claude asked: {_inline(item.question)}" if item.question else ""
        yield f"- {times.dated(item.said.time)} (line {item.said.line}){asked}"
        yield from (f"  {row}" for row in _quoted(item.excerpt))
    if change.losses.unchecked_rules:
        yield from ("", "The user said these, and the summary may or may not convey them:", "")
    for said in change.losses.unchecked_rules:
        yield f"- {times.dated(said.time)} (line {said.line})"
        yield from (f"  {row}" for row in _quoted(said.text))


def _folded(passage: Passage) -> tuple[str, str]:
    """Tool output is cut to its first lines; also gives a note of what was hidden."""
    if passage.kind in labels.TALK:
        return passage.text, ""
    shown = "\n".join(passage.text[:_FOLDED_LENGTH].split("\n")[:_FOLDED_LINES])
    hidden = len(passage.text) - len(shown)
    return (
        (shown, f"{count(hidden, 'more character')}: --line {passage.line}")
        if hidden > 40
        else (passage.text, "")
    )


def _quoted(text: str) -> Iterable[str]:
    """Text that a renderer could take for HTML, a link or an image goes in a fence, unaltered."""
    if re.search(r"<[A-Za-z/!?]|\]\s*[(:\[]|!\[|```|~~~", text):
        return _fenced(text)
    return (f"> {line}".rstrip() for line in harmless(text).split("\n"))


def _fenced(text: str) -> list[str]:
    text = harmless(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}text", *text.split("\n"), fence]


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&]", r"\\\g<0>", one_line(text))
