"""Which rows of which cards are on the screen. A card is drawn only when it comes near."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from ccarchive.browser import rows
from ccarchive.views import labels, rendered
from ccarchive.views.cards import Card

Row = list[Segment]
_LONGEST = 100_000  # characters drawn of one text; copying gives all of it
_NARROWEST = 10


class Place(NamedTuple):
    card: int
    row: int


class Viewport:
    def __init__(self) -> None:
        self.cursor = self.height = self._width = 0
        self._cards: list[Card] = []
        self._top = Place(0, 0)
        self._shown: list[Place] = []
        self._unfolded: set[Card] = set()
        self._pattern: re.Pattern[str] | None = None
        self._drawn = lru_cache(maxsize=200)(_draw)

    @property
    def card(self) -> Card | None:
        if not self._cards:
            return None
        return self._cards[self.cursor]

    def mark(self, words: str) -> None:
        self._pattern = rows.pattern_of(words)

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self._width, self.height):
            self._width, self.height = width, height
            self._top = Place(self._top.card, 0)
            self._reveal_cursor(1)

    def jump(self, cards: list[Card], index: int, unfold: bool) -> None:
        """An unfolded card is shown from its first match, if that would be off the screen."""
        self._cards, self.cursor = cards, index
        if not self.card:
            return
        lead, row = self.height // 4, 0
        if unfold:
            self._unfolded.add(self.card)
            row = self._first_match(index)
        if row < self.height - lead:
            row = 0
        self._top = self._shifted(Place(index, row), -lead)

    def exchange(self, cards: list[Card], cursor: int) -> None:
        """Other cards, in which the same one is chosen, so that nothing on the screen moves."""
        top = self._top.card + cursor - self.cursor
        self._cards, self.cursor = cards, cursor
        self._top = self._shifted(Place(max(top, 0), 0), self._top.row)

    def move(self, direction: int, step: int) -> None:
        """To the next card, once all of this one has been on the screen."""
        if not self.card:
            return
        edge = Place(self.cursor, 0)
        if direction > 0:
            edge = Place(self.cursor, self._height_of(self.cursor) - 1)
        if edge not in self._shown:
            self._top = self._shifted(self._top, direction * step)
        elif 0 <= self.cursor + direction < len(self._cards):
            self.cursor += direction
            self._reveal_cursor(direction)

    def scroll(self, distance: int) -> None:
        if self.card:
            self._top = self._shifted(self._top, distance)
            self.lay_out()
            self.cursor = min(max(self.cursor, self._shown[0].card), self._shown[-1].card)

    def toggle_folding(self) -> None:
        if self.card:
            self._unfolded ^= {self.card}
            self._top = min(self._top, Place(self.cursor, 0))
            self._reveal_cursor(1)

    def click(self, y: int) -> None:
        if y >= len(self._shown):
            return
        if self._shown[y].card == self.cursor:
            self.toggle_folding()
        else:
            self.cursor = self._shown[y].card

    def lay_out(self) -> None:
        self._shown = self._places_from(self._top)
        if self._shown and len(self._shown) < self.height:
            self._top = self._shifted(self._top, len(self._shown) - self.height)
            self._shown = self._places_from(self._top)

    def row_at(self, y: int) -> tuple[Row, bool]:
        """With whether it belongs to the chosen card."""
        if y >= len(self._shown):
            return [], False
        index, row = self._shown[y]
        drawn = self._rows_of(index)
        if row >= len(drawn):
            return [], False
        return rows.marked(drawn[row], self._pattern), index == self.cursor

    def _first_match(self, index: int) -> int:
        for number, row in enumerate(self._rows_of(index)):
            if self._pattern and self._pattern.search("".join(piece.text for piece in row)):
                return number
        return 0

    def _reveal_cursor(self, direction: int) -> None:
        """Of a card taller than the screen, the end that the reader comes to first."""
        if not self.card:
            return
        start, height = Place(self.cursor, 0), self._height_of(self.cursor)
        ending_the_screen = self._shifted(start, height - self.height)
        if height <= self.height:
            self._top = min(max(self._top, ending_the_screen), start)
        elif direction > 0:
            self._top = start
        else:
            self._top = ending_the_screen

    def _places_from(self, top: Place) -> list[Place]:
        places: list[Place] = []
        first_row = top.row
        for index in range(top.card, len(self._cards)):
            room = self.height - len(places)
            if not room:
                break
            places += [Place(index, row) for row in range(first_row, self._height_of(index))[:room]]
            first_row = 0
        return places

    def _shifted(self, place: Place, distance: int) -> Place:
        index, row = place.card, place.row + distance
        while row < 0 and index > 0:
            index -= 1
            row += self._height_of(index)
        while row >= self._height_of(index) and index < len(self._cards) - 1:
            row -= self._height_of(index)
            index += 1
        return Place(index, min(max(row, 0), self._height_of(index) - 1))

    def _height_of(self, index: int) -> int:
        """With the blank row after the card."""
        return len(self._rows_of(index)) + 1

    def _rows_of(self, index: int) -> list[Row]:
        card = self._cards[index]
        return self._drawn(card, card in self._unfolded, max(self._width, _NARROWEST))


def _draw(card: Card, whole: bool, width: int) -> list[Row]:
    advice = "enter unfolds it"
    if whole or card.kind in labels.TALK:
        advice = "c copies it all"
    drawing = rendered.renderable(card, whole, advice, _LONGEST)
    return rendered.console(width).render_lines(drawing, style=Style(), pad=False)
