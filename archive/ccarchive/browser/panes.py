"""The lists beside a conversation. Each row is a spot, on which the same keys act."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Click
from textual.message import Message
from textual.widgets import OptionList, Static

from ccarchive.browser.background import Lane

if TYPE_CHECKING:
    from ccarchive.recovery.files.versions import Version


@dataclass(frozen=True)
class Spot:
    """A place in a session, and what can be done there."""

    line: int | None
    text: str = ""  # to copy or pin
    row: Text = field(default_factory=Text)
    elsewhere: str = ""  # the session or subagent that `line` is in, if not this one
    compaction: int | None = None  # resuming goes on from just before it
    file: str = ""  # restoring gives this file, as it was at `line`
    version: Version | None = None
    inside: Callable[[], Spots] | None = None  # fills the lower list


@dataclass(frozen=True)
class Spots:
    heading: str
    spots: list[Spot]


class SpotList(Vertical):
    """Filled in the background."""

    class Chosen(Message):
        pass

    class Options(OptionList):
        BINDINGS: ClassVar[list[BindingType]] = [
            Binding("enter", "select", "Source"),
            Binding("j", "cursor_down", show=False),
            Binding("k", "cursor_up", show=False),
        ]

        async def _on_click(self, event: Click) -> None:
            """A first click chooses a row for the keys to act on; a second goes to its source."""
            clicked = event.style.meta.get("option")
            if clicked is not None and clicked != self.highlighted:
                self.highlighted = clicked
                event.prevent_default()

    def __init__(self, lower: SpotList | None = None) -> None:
        super().__init__()
        self._lower, self._spots = lower, Spots("", [])
        self._heading = Static(classes="heading", markup=False)
        self.options = self.Options(compact=True)
        self._lane = Lane(self, self._show, lambda: self._show(Spots("It could not be read.", [])))

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.options)

    @property
    def spot(self) -> Spot | None:
        if self.options.highlighted is None:
            return None
        return self._spots.spots[self.options.highlighted]

    def fill(self, job: Callable[[], Spots]) -> None:
        self._show(Spots("Reading…", []))
        self._lane.start(job)

    def on_option_list_option_highlighted(self) -> None:
        if self._lower and self.spot and self.spot.inside:
            self._lower.fill(self.spot.inside)

    def on_option_list_option_selected(self) -> None:
        if self._lower and self.spot and self.spot.line is None:
            self._lower.options.focus()
        else:
            self.post_message(self.Chosen())

    def _show(self, spots: Spots) -> None:
        self._spots = spots
        self._heading.update(spots.heading)
        self.options.set_options(spot.row for spot in spots.spots)
        if spots.spots:
            self.options.highlighted = 0


class Pane(Vertical):
    """One list, or two of which the upper decides what the lower holds. Read when first shown."""

    def __init__(self, job: Callable[[], Spots], nested: bool) -> None:
        super().__init__()
        self._job: Callable[[], Spots] | None = job
        self._lists = [SpotList()]
        if nested:
            self._lists.insert(0, SpotList(self._lists[0]).add_class("upper"))

    def compose(self) -> ComposeResult:
        yield from self._lists

    @property
    def spot(self) -> Spot | None:
        if self._lists[-1].options.has_focus:
            return self._lists[-1].spot
        return self._lists[0].spot

    def enter(self) -> None:
        self.screen.set_focus(self._lists[0].options)
        if self._job:
            self.refill(self._job)

    def refill(self, job: Callable[[], Spots]) -> None:
        self._job = None
        self._lists[0].fill(job)
