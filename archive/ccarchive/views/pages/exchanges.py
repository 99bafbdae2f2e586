"""Where on a page a lost item leads: to its own message, or to an excerpt from further back."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ccarchive.base.errors import ArchiveError
from ccarchive.diff.findings import Finding
from ccarchive.diff.said import Said
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript.records import Reader, Record
from ccarchive.views import cards, labels
from ccarchive.views.cards import Card

_REACH = 60  # lines on each side of a message in which the talk around it is looked for
_NEAR = 2000  # lines between two messages that are cheaper to read through than to skip


@dataclass(frozen=True)
class Exchange:
    """A message, between what was said before it and after it."""

    prefix: str  # of its anchors
    session: str
    line: int
    cards: list[Card]


class Source(NamedTuple):
    """The message that an item came from."""

    line: int
    words: str
    remembered: tuple[Card, ...]  # shown if the transcript was rewritten without it

    @classmethod
    def of_said(cls, said: Said) -> Source:
        own = Card(said.line, said.time, "user", labels.KINDS["user"], said.text)
        if not said.asked:
            return cls(said.line, said.text, (own,))
        claude = labels.KINDS["assistant"]
        question = Card(said.asked_line, said.time, "assistant", claude, said.asked)
        return cls(said.line, said.text, (question, own))

    @classmethod
    def of_finding(cls, finding: Finding) -> Source:
        card = Card(finding.line, None, "assistant", labels.KINDS["assistant"], finding.text)
        return cls(finding.line, "", (card,))

    def is_in(self, record: Record) -> bool:
        if record.line != self.line:
            return False
        if self.words:
            return any(words.text == self.words for words in record.said)
        return record.kind in ("assistant", "summary")


class Exchanges:
    """Gives out anchors, and then reads the excerpts that they promise."""

    def __init__(
        self, own: str, shown: list[Record], transcript_of: Callable[[str], Transcript | None]
    ) -> None:
        self._own, self._transcript_of = own, transcript_of
        self._shown = {record.line: record for record in shown}
        self._wanted: dict[str, dict[int, Source]] = {}

    def anchor_of(self, session: str, source: Source) -> str:
        record = self._shown.get(source.line)
        if session == self._own and record and source.is_in(record):
            return f"L{source.line}"
        self._wanted.setdefault(session, {}).setdefault(source.line, source)
        return f"{self._prefix(session, source.line)}{source.line}"

    def anchor_of_line(self, line: int) -> str:
        if line in self._shown:
            return f"L{line}"
        return ""

    def gathered(self) -> list[Exchange]:
        found = []
        for session, sources in self._wanted.items():
            talk = self._talk_near(session, sorted(sources))
            for line, source in sorted(sources.items()):
                around = _around(source, talk) or list(source.remembered)
                found.append(Exchange(self._prefix(session, line), session, line, around))
        return found

    def _prefix(self, session: str, line: int) -> str:
        return f"E{list(self._wanted).index(session)}-{line}-"

    def _talk_near(self, session: str, lines: list[int]) -> list[Record]:
        transcript = self._transcript_of(session)
        if transcript is None:
            return []
        talk: list[Record] = []
        for first, last in _stretches(lines):
            with suppress(ArchiveError):  # a damaged part is shown as it is remembered
                messages = transcript.messages(first, last, reader=Reader(talk_only=True))
                talk += filter(_is_talk, messages)
        return talk


def _is_talk(record: Record) -> bool:
    return bool(record.said) or record.kind in ("assistant", "summary")


def _stretches(lines: list[int]) -> Iterator[tuple[int, int]]:
    first = last = lines[0]
    for line in lines:
        if line - last > _NEAR:
            yield max(first - _REACH, 1), last + _REACH
            first = line
        last = line
    yield max(first - _REACH, 1), last + _REACH


def _around(source: Source, talk: list[Record]) -> list[Card]:
    index = bisect_left(talk, source.line, key=lambda record: record.line)
    if index == len(talk) or not source.is_in(talk[index]):
        return []
    neighbours = talk[max(index - 1, 0) : index + 2]
    near = [record for record in neighbours if abs(record.line - source.line) <= _REACH]
    return [card for card in cards.cards(near, None) if card.kind != "tool_result"]
