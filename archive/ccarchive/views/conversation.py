"""A conversation as plain text, in the transcript's own order, and as a Markdown file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record
from ccarchive.views import labels, terminal

_FOLDED_LINES, _FOLDED_LENGTH = 6, 500
_NOT_WORTH_HIDING = 40
_MARKUP = re.compile(r"<[A-Za-z/!?]|\]\s*[(:\[]|!\[|```|~~~")


class Passage(NamedTuple):
    """One thing to show: a message, or with no speaker a compaction mark."""

    line: int
    time: str | None
    kind: str
    speaker: str
    text: str


def passages(
    records: Iterable[Record], transcript: Transcript, user_only: bool = False
) -> Iterator[Passage]:
    for record in records:
        line, time = record.line, record.time
        if record.boundary:
            mark = compaction_mark(record.boundary, transcript)
            yield Passage(line, time, "compaction", "", mark)
            continue
        own, pasted = labels.own_words(record), record.pasted
        is_only_the_users = record.kind == "user" and (own or pasted)
        if not (user_only or is_only_the_users):
            yield Passage(line, time, record.kind, labels.speaker(record), record.text)
        if own:
            yield Passage(line, time, "user", labels.KINDS["user"], own)
        if pasted and not user_only:
            yield Passage(line, time, "attachment", "Pasted", pasted)


def compaction_mark(boundary: Boundary, transcript: Transcript | None) -> str:
    name = "Compaction"
    if transcript:
        for compaction in transcript.compactions:
            if compaction.uuid == boundary.uuid:
                name = f"Compaction {compaction.number}"
    size = labels.tokens(boundary.tokens_before, boundary.tokens_after)
    return " · ".join(filter(None, [name, boundary.trigger, size]))


def day_of(time: str | None) -> str:
    if not times.local(time):
        return ""
    return times.dated(time)[:10]


def folded(text: str) -> str:
    shown = "\n".join(text[:_FOLDED_LENGTH].split("\n")[:_FOLDED_LINES])
    if len(text) - len(shown) <= _NOT_WORTH_HIDING:
        return text
    return shown


def plain(shown: Iterable[Passage], columns: int, whole: bool, focus: int | None) -> Iterator[str]:
    """Unless `whole`, all but the talk and the message on line `focus` is folded."""
    last_day = ""
    for passage in shown:
        day, clock = day_of(passage.time), times.clock(passage.time)
        if day and day != last_day:
            yield f"── {day}"
            last_day = day
        if passage.kind == "compaction":
            yield f"══ {passage.text} · {clock} · L{passage.line} ══"
        else:
            yield f"L{passage.line} {clock} {one_line(passage.speaker)}"
            yield from _plain_body(passage, columns, whole or passage.line == focus)
        yield ""


def _plain_body(passage: Passage, columns: int, whole: bool) -> Iterator[str]:
    if passage.kind in labels.TALK:
        yield from terminal.paragraph(passage.text, columns, "  ")
        return
    text = passage.text
    if not whole:
        text = folded(text)
    yield from (f"  {row}" for row in harmless(text).split("\n"))
    if hidden := len(passage.text) - len(text):
        yield f"  … {count(hidden, 'more character')}: --line {passage.line}"


def markdown(title: str, shown: Iterable[Passage]) -> Iterator[str]:
    yield from (f"# {inline(title)}", "")
    for passage in shown:
        place = f"{times.dated(passage.time)} · line {passage.line}"
        if passage.kind == "compaction":
            yield from ("---", "", f"## {inline(passage.text)} · {place}", "")
            continue
        yield from (f"**{inline(passage.speaker)}** · {place}", "")
        if passage.kind in labels.TALK:
            yield from quoted(passage.text)
        else:
            yield from _fenced(passage.text)
        yield ""


def quoted(text: str) -> list[str]:
    """Text that a renderer could take for HTML, a link or an image goes in a fence, unaltered."""
    text = harmless(text)
    if _MARKUP.search(text):
        return _fenced(text)
    return [f"> {row}".rstrip() for row in text.split("\n")]


def inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&]", r"\\\g<0>", one_line(text))


def _fenced(text: str) -> list[str]:
    text = harmless(text)
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return [f"{fence}text", *text.split("\n"), fence]
