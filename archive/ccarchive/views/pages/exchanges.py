"""Where on a page a lost item leads: to its own message, or to an excerpt from further back."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ccarchive.base.errors import ArchiveError
from ccarchive.diff.digest import Said
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript.records import Record
from ccarchive.views import cards, labels
from ccarchive.views.cards import Card

_REACH = 60  # lines on each side of a message in which Claude's words are looked for
_NEAR = 2000  # lines between two messages that are cheaper to read through than to skip


@dataclass(frozen=True)
class Exchange:
    """A message of the user's, between what Claude said before it and after it."""

    prefix: str  # of its anchors
    session: str
    line: int
    cards: list[Card]

    def note_on(self, card: Card) -> str:
        if card.line == self.line and card.kind == "user":
            return "lost"
        return ""


class Exchanges:
    """Gives out anchors, and then reads the excerpts that they promise."""

    def __init__(
        self, own: str, shown: list[Record], transcript_of: Callable[[str], Transcript | None]
    ) -> None:
        self._own, self._transcript_of = own, transcript_of
        self._shown = {record.line: record.uuid for record in shown}
        self._wanted: dict[str, dict[Said, str]] = {}
        self._count = 0

    def anchor_of(self, session: str, said: Said) -> str:
        if session == self._own and self._shown.get(said.line) == said.uuid:
            return f"L{said.line}"
        self._count += 1
        prefix = self._wanted.setdefault(session, {}).setdefault(said, f"E{self._count}-")
        return f"{prefix}{said.line}"

    def anchor_of_line(self, line: int) -> str:
        if line in self._shown:
            return f"L{line}"
        return ""

    def gathered(self) -> list[Exchange]:
        found = []
        for session, prefixes in self._wanted.items():
            records = self._talk_near(session, sorted(said.line for said in prefixes))
            for said in sorted(prefixes, key=lambda said: said.line):
                around = _around(said, records) or _remembered(said)
                found.append(Exchange(prefixes[said], session, said.line, around))
        return found

    def _talk_near(self, session: str, lines: list[int]) -> list[Record]:
        transcript = self._transcript_of(session)
        if transcript is None:
            return []
        talk: list[Record] = []
        try:
            for first, last in _stretches(lines):
                records = transcript.messages(first, last)
                talk += [record for record in records if record.said or record.kind == "assistant"]
        except ArchiveError:
            pass  # the damaged part is shown as it is remembered
        return talk


def _stretches(lines: list[int]) -> Iterator[tuple[int, int]]:
    first = last = lines[0]
    for line in lines:
        if line - last > _NEAR:
            yield max(first - _REACH, 1), last + _REACH
            first = line
        last = line
    yield max(first - _REACH, 1), last + _REACH


def _around(said: Said, talk: list[Record]) -> list[Card]:
    index = bisect_left(talk, said.line, key=lambda record: record.line)
    if index == len(talk) or (talk[index].line, talk[index].uuid) != (said.line, said.uuid):
        return []
    neighbours = talk[max(index - 1, 0) : index + 2]
    near = [record for record in neighbours if abs(record.line - said.line) <= _REACH]
    return [card for card in cards.cards(near, None) if card.kind != "tool_result"]


def _remembered(said: Said) -> list[Card]:
    """For a message that is no longer on its line, as the transcript was rewritten."""
    own = Card(said.line, said.time, "user", labels.KINDS["user"], said.text)
    if not said.asked:
        return [own]
    return [
        Card(said.asked_line, said.time, "assistant", labels.KINDS["assistant"], said.asked),
        own,
    ]
