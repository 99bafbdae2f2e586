"""The first screen: sessions, searched as the user types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Footer, Input, OptionList, Static

from ccarchive import Archive
from ccarchive.base.projects import Project
from ccarchive.base.text import count, one_line
from ccarchive.browser import finding
from ccarchive.browser.background import Lane
from ccarchive.browser.finding import Found
from ccarchive.sessions.session import Session
from ccarchive.sessions.sweeping.sweep import Report

Item = TypeVar("Item")
_BATCH = 60  # rows made at a time: measuring thousands would take seconds
_PAUSE = 0.15  # seconds without a key before the archive is searched


@dataclass
class Opened(Message):
    """Asks for a session's screen: at a line, or else at its end."""

    session: Session
    line: int | None = None
    words: str = ""


class Listing(Screen[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open", priority=True),
        Binding("down", "move('cursor_down')", "Choose", key_display="↑↓", priority=True),
        Binding("up", "move('cursor_up')", show=False),
        Binding("pagedown", "move('page_down')", show=False),
        Binding("pageup", "move('page_up')", show=False),
        Binding("tab", "widen", "This project / all", priority=True),
        Binding("escape", "leave", "Clear / quit"),
    ]

    def __init__(
        self, archive: Archive, sessions: list[Session], here: Project, everywhere: bool, words: str
    ) -> None:
        super().__init__()
        self._archive, self._here = archive, here
        self._sessions = sessions
        self._everywhere = everywhere or not any(one.is_in(here) for one in self._sessions)
        self._found: list[Found] = []
        self._input = Input(words, "Type to search", compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._status = Static(classes="status", markup=False)
        self._search = Lane(self, self._show_ranked, self._describe)
        self._catch_up = Lane(self, self._caught_up, self._describe)
        self._pause: Timer | None = None
        self._open_when_found = False

    def compose(self) -> ComposeResult:
        yield from (self._input, self._list, self._status, Footer())

    def on_mount(self) -> None:
        self._refill()
        self.watch(self._list, "scroll_y", self._add_rows_if_near_the_end, init=False)
        self.call_after_refresh(self._start_catching_up)

    def on_input_changed(self) -> None:
        self._refill()

    def on_option_list_option_highlighted(self) -> None:
        self._add_rows_if_near_the_end()

    def on_option_list_option_selected(self) -> None:
        self._open()

    def action_move(self, how: str) -> None:
        getattr(self._list, f"action_{how}")()

    def action_open(self) -> None:
        """Enter typed straight after the words means the best match, which may be yet to come."""
        if self._is_searching and not self._list.highlighted:
            self._open_when_found = True
        else:
            self._open()

    def action_widen(self) -> None:
        self._everywhere = not self._everywhere
        self._refill()
        self._start_catching_up()

    def action_leave(self) -> None:
        if self._input.value:
            self._input.clear()
        else:
            self.app.exit()

    @property
    def _scope(self) -> Project | None:
        if self._everywhere:
            return None
        return self._here

    @property
    def _in_scope(self) -> list[Session]:
        return [one for one in self._sessions if self._everywhere or one.is_in(self._here)]

    @property
    def _is_searching(self) -> bool:
        return self._pause is not None or self._search.busy

    def _open(self) -> None:
        if self._list.highlighted is not None:
            found = self._found[self._list.highlighted]
            self.post_message(Opened(found.session, found.line, self._input.value.strip()))

    def _start_catching_up(self) -> None:
        archive, scope = self._archive, self._scope
        self._catch_up.start(lambda: (archive.catch_up(scope), archive.sessions()))
        self._describe()

    def _caught_up(self, result: tuple[Report, list[Session]]) -> None:
        report, sessions = result
        for session, reason in report.failures[:3]:
            self.notify(one_line(f"Could not catch up with {session}: {reason}"), markup=False)
        if sessions != self._sessions:
            self._sessions = sessions
            if not self._list.highlighted:  # the rows must not move under someone who is choosing
                self._refill()
        self._describe()

    def _refill(self) -> None:
        """Titles are matched at once; the text is searched when the typing pauses."""
        self._search.cancel()
        self._open_when_found = False
        if self._pause:
            self._pause.stop()
        self._pause = None
        if self._input.value.strip():
            self._pause = self.set_timer(_PAUSE, self._start_search)
        self._show(finding.named(self._input.value, self._in_scope))

    def _start_search(self) -> None:
        self._pause = None
        words, sessions = self._input.value, self._in_scope
        self._search.start(partial(finding.ranked, self._archive, words, sessions, self._indexing))

    def _indexing(self, sessions: list[Item]) -> Iterator[Item]:
        """Runs in the background, for the sessions that the search index lacks."""
        for done, session in enumerate(sessions):
            if done % 10 == 0:
                self.call_later(self._describe, f"indexing session {done:,} of {len(sessions):,}…")
            yield session

    def _show_ranked(self, ranked: list[Found]) -> None:
        listed = {found.session.id for found in ranked}
        named = [
            found
            for found in finding.named(self._input.value, self._in_scope)
            if found.session.id not in listed
        ]
        chosen = None
        if self._list.highlighted:  # the user has moved on from the first row
            chosen = self._found[self._list.highlighted].session
        self._show(ranked + named)
        sessions = [found.session for found in self._found[:_BATCH]]
        if chosen and chosen in sessions:
            self._list.highlighted = sessions.index(chosen)
        if self._open_when_found:
            self._open_when_found = False
            self._open()

    def _show(self, found: list[Found]) -> None:
        self._found = found
        self._list.clear_options()
        self._add_rows()
        if found:
            self._list.highlighted = 0
        self._describe()

    def _add_rows_if_near_the_end(self) -> None:
        reached = max(self._list.highlighted or 0, int(self._list.scroll_y) // 2)
        if reached + self.size.height >= self._list.option_count:
            self._add_rows()

    def _add_rows(self) -> None:
        start, words = self._list.option_count, self._input.value
        self._list.add_options(found.row(words) for found in self._found[start : start + _BATCH])

    def _describe(self, searching: str = "searching the text…") -> None:
        where = "in all projects"
        if not self._everywhere:
            where = f"in {one_line(self._here.name)}"
        parts = [f"{count(len(self._found), 'session')} {where}"]
        if self._is_searching:
            parts.append(searching)
        if self._catch_up.busy:
            parts.append("archiving what is new…")
        elif not self._sessions:
            parts = ["Nothing is archived yet. `ccarchive install` sets archiving up."]
        self._status.update(" · ".join(parts))
