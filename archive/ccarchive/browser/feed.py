"""The conversation widget. It draws only the cards on the screen, so any length costs the same."""

from __future__ import annotations

import sys
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ccarchive.browser import background, window
from ccarchive.browser.viewport import Viewport
from ccarchive.browser.window import Window
from ccarchive.sessions.transcript import Transcript
from ccarchive.views.cards import Card

END = sys.maxsize
_STEP = 3  # rows for a notch of the wheel, or for a key within a tall card
_CURSOR = Segment("▌", Style(color="bright_cyan"))


class Feed(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown,space", "page(1)", show=False),
        Binding("pageup,b", "page(-1)", show=False),
        Binding("home,g", "go(1)", show=False),
        Binding("end,G", f"go({END})", show=False),
        Binding("n", "own_words(1)", show=False),
        Binding("N", "own_words(-1)", show=False),
        Binding("right_square_bracket", "compaction(1)", show=False),
        Binding("left_square_bracket", "compaction(-1)", show=False),
        Binding("enter", "unfold", "Unfold"),
    ]
    ALLOW_SELECT = False

    class Moved(Message):
        pass

    def __init__(self, transcript: Transcript, line: int | None, words: str) -> None:
        """It opens at `line`, or else at the end. `words` are marked."""
        super().__init__()
        self.transcript = transcript
        self._window = Window([], has_start=True, has_end=True)
        self._view = Viewport()
        self._view.mark(words)
        self._wanted: int | None = line or END  # a line to go to once there is room to draw

    @property
    def card(self) -> Card | None:
        return self._view.card

    def mark(self, words: str) -> None:
        self._view.mark(words)

    def show_source(self, line: int) -> None:
        if self._view.height:
            self.action_go(line, unfold=line != END)
        else:
            self._wanted = line

    def action_go(self, line: int, unfold: bool = False) -> None:
        if self._window.holds(line) or self._load(line):
            self._view.jump(self._window.cards, self._window.index_of_line(line), unfold)
            self._settle()

    def action_move(self, direction: int) -> None:
        self._view.move(direction, _STEP)
        self._settle()

    def action_page(self, direction: int) -> None:
        self._scroll_rows(direction * max(self.size.height - 2, 1))

    def action_unfold(self) -> None:
        self._view.toggle_folding()
        self._settle()

    def action_own_words(self, direction: int) -> None:
        if not self.card:
            return
        lines = [card.line for card in self._window.cards if card.kind == "user"]
        line = window.next_of(lines, self.card.line, direction)
        try:
            self._go_on(line or window.next_words(self.transcript, self.card.line, direction))
        except background.FAILURES as error:
            background.report(self, error)

    def action_compaction(self, direction: int) -> None:
        if self.card:
            lines = [compaction.line for compaction in self.transcript.compactions]
            self._go_on(window.next_of(filter(None, lines), self.card.line, direction))

    def on_resize(self) -> None:
        if not self.size.area:
            return  # its tab is hidden
        self._view.resize(self.size.width - 2, self.size.height)
        line, self._wanted = self._wanted, None
        if line:
            self.show_source(line)
        self._settle()

    def on_mouse_scroll_down(self) -> None:
        self._scroll_rows(_STEP)

    def on_mouse_scroll_up(self) -> None:
        self._scroll_rows(-_STEP)

    def on_click(self, event: events.Click) -> None:
        self._view.click(event.y)
        self._settle()

    def render_line(self, y: int) -> Strip:
        row, chosen = self._view.row_at(y)
        gutter = Segment(" ", Style())
        if chosen:
            gutter = _CURSOR
        return (
            Strip([gutter, *row]).adjust_cell_length(self.size.width).apply_style(self.rich_style)
        )

    def _go_on(self, line: int | None) -> None:
        if line:
            self.action_go(line)
        else:
            self.notify("There is no other in that direction.", timeout=2)

    def _scroll_rows(self, rows: int) -> None:
        self._view.scroll(rows)
        self._settle()

    def _settle(self) -> None:
        card = self.card
        if card and self._window.runs_out_near(self._view.cursor) and self._load(card.line):
            self._view.exchange(self._window.cards, self._window.index_of(card))
        self._view.lay_out()
        self.refresh()
        self.post_message(self.Moved())

    def _load(self, line: int) -> bool:
        try:
            self._window = Window.around(self.transcript, line)
        except background.FAILURES as error:
            background.report(self, error)
            return False
        return True
