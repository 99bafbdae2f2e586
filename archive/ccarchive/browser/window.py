"""The stretch of a conversation that is in memory, which moves along with the reader."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ccarchive.sessions.transcript import Transcript
from ccarchive.views.cards import Card, cards

_RADIUS = 250  # messages on each side
_MARGIN = 40  # cards: more than a screen holds


@dataclass(frozen=True)
class Window:
    cards: list[Card]
    has_start: bool
    has_end: bool

    @classmethod
    def around(cls, transcript: Transcript, line: int) -> Window:
        records = transcript.around(line, _RADIUS)
        earlier = sum(record.line < line for record in records)
        later = len(records) - earlier
        return cls(list(cards(records, transcript)), earlier < _RADIUS, later <= _RADIUS)

    def holds(self, line: int) -> bool:
        return bool(self.cards) and self.cards[0].line <= line <= self.cards[-1].line

    def runs_out_near(self, index: int) -> bool:
        if index < _MARGIN and not self.has_start:
            return True
        return index >= len(self.cards) - _MARGIN and not self.has_end

    def index_of(self, card: Card) -> int:
        if card in self.cards:
            return self.cards.index(card)
        return self.index_of_line(card.line)

    def index_of_line(self, line: int) -> int:
        """The card that shows a line, the user's own first; or else the next card, or the last."""
        showing = [index for index, card in enumerate(self.cards) if card.is_from(line)]
        if showing:
            return min(showing, key=lambda index: self.cards[index].kind != "user")
        later = (index for index, card in enumerate(self.cards) if card.line > line)
        return next(later, max(len(self.cards) - 1, 0))


def next_of(lines: Iterable[int], start: int, direction: int) -> int | None:
    if direction > 0:
        return min((line for line in lines if line > start), default=None)
    return max((line for line in lines if line < start), default=None)


def next_words(transcript: Transcript, start: int, direction: int) -> int | None:
    """The line of the user's next message, however far off it is."""
    while True:
        near = {record.line: record for record in transcript.around(start, 1, user_only=True)}
        line = next_of(near, start, direction)
        if line is None or near[line].said:
            return line
        start = line  # a compaction's mark
