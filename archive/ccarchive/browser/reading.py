"""A session's screen: its conversation, compactions, files and matches, and the keys on them."""

from __future__ import annotations

import re
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane, Tabs

from ccarchive import Archive
from ccarchive.base import times
from ccarchive.base.projects import Project
from ccarchive.base.text import one_line
from ccarchive.browser import actions, background, contents, dialogs, restoring, resuming
from ccarchive.browser.actions import Setting
from ccarchive.browser.feed import Feed
from ccarchive.browser.listing import Opened
from ccarchive.browser.panes import Pane, Spot
from ccarchive.browser.versions import Versions

_TABS = ("conversation", "compactions", "files", "matches")


class Reading(Screen[None]):
    AUTO_FOCUS = ""  # on return from a dialog, focusing the conversation would switch to its tab
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy"),
        Binding("p", "pin(False)", "Pin"),
        Binding("P", "pin(True)", show=False),
        Binding("w", "restore", "Restore file"),
        Binding("r", "resume", "Resume"),
        Binding("slash", "search", "Find"),
        Binding("t", "go", show=False),
        Binding("question_mark", "keys", "Keys"),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", show=False),
        Binding("right", "next_tab(1)", show=False),
        Binding("left", "next_tab(-1)", show=False),
        *(Binding(str(key), f"tab('{tab}')", show=False) for key, tab in enumerate(_TABS, 1)),
    ]

    def __init__(self, archive: Archive, here: Project, opened: Opened) -> None:
        super().__init__()
        session = opened.session
        self._archive, self._session, self._words = archive, session, opened.words
        self._setting = Setting(self, archive, session, here)
        self._feed = Feed(session.transcript, opened.line, opened.words)
        self._panes = {
            "compactions": Pane(partial(contents.compactions, session), nested=True),
            "files": Pane(Versions(archive, session, here).changed_files, nested=True),
            "matches": Pane(partial(contents.matches, archive, session, self._words), nested=False),
        }
        self._tabs = TabbedContent()
        self._status = Static(classes="status", markup=False)
        self._came_from = ""  # the tab whose row led into the conversation

    def compose(self) -> ComposeResult:
        yield Static(one_line(self._session.title or self._session.id), id="title", markup=False)
        with self._tabs:
            for key, tab in enumerate(_TABS, 1):
                yield TabPane(f"{key} {tab.capitalize()}", self._panes.get(tab, self._feed), id=tab)
        yield from (self._status, Footer())

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False
        self.set_focus(self._feed)

    def on_tabbed_content_tab_activated(self) -> None:
        if self._tabs.active in self._panes:
            self._came_from = ""
            self._panes[self._tabs.active].enter()
        else:
            self.set_focus(self._feed)
        self.on_feed_moved()

    def on_feed_moved(self) -> None:
        session, card = self._session, self._feed.card
        parts = ["/".join(filter(None, [session.id[:8], session.agent])), session.project.name]
        if self._tabs.active in ("compactions", "files"):
            parts.append("tab moves between the lists")
        elif card and self._tabs.active == "conversation":
            parts += [times.dated(card.time), f"line {card.line:,}"]
        self._status.update(one_line(" · ".join(parts)))

    def on_spot_list_chosen(self) -> None:
        spot = self._spot
        if spot is None or spot.line is None:
            self.notify("That has no place in the transcript as it now stands.")
        elif spot.elsewhere:
            self._open_elsewhere(spot)
        else:
            self._came_from = self._tabs.active
            self._go(spot.line)

    def action_tab(self, tab: str) -> None:
        self.set_focus(None)  # or the focus, on leaving the hidden tab, would choose another
        self._tabs.active = tab
        self.on_tabbed_content_tab_activated()

    def action_next_tab(self, step: int) -> None:
        self.action_tab(_TABS[(_TABS.index(self._tabs.active) + step) % len(_TABS)])

    def action_back(self) -> None:
        if self._came_from:
            self.action_tab(self._came_from)
        else:
            self.dismiss()

    def action_keys(self) -> None:
        self.app.push_screen(dialogs.Choice(dialogs.KEYS, [], "Close"))

    def action_copy(self) -> None:
        if spot := self._spot:
            actions.copy(self._setting, spot)

    def action_pin(self, for_project: bool) -> None:
        if spot := self._spot:
            actions.pin(self._setting, spot, for_project)

    def action_restore(self) -> None:
        if spot := self._spot:
            restoring.restore(self._setting, spot)

    def action_resume(self) -> None:
        if spot := self._spot:
            resuming.resume(self._setting, spot)

    def action_search(self) -> None:
        self.app.push_screen(dialogs.Typed("Search this session for:", self._words), self._search)

    def action_go(self) -> None:
        question = "Go to a time, such as 16:20, or to a line:"
        self.app.push_screen(dialogs.Typed(question), self._go_to_typed)

    @property
    def _spot(self) -> Spot | None:
        if self._tabs.active in self._panes:
            return self._panes[self._tabs.active].spot
        if self._feed.card is None:
            return None
        return contents.spot_of(self._feed.card, self._feed.transcript)

    def _go(self, line: int) -> None:
        self.action_tab("conversation")
        self._feed.show_source(line)

    def _go_to_typed(self, typed: str | None) -> None:
        if not typed:
            return
        if number := re.fullmatch(r"[Ll]?(\d{1,12})", typed):
            self._go(int(number[1]))
            return
        try:
            self._go(self._feed.transcript.line_at(typed))
        except background.FAILURES as error:
            background.report(self, error)

    def _search(self, words: str | None) -> None:
        if words:
            self._words = words
            self._feed.mark(words)
            job = partial(contents.matches, self._archive, self._session, words)
            self._panes["matches"].refill(job)
            self.action_tab("matches")

    def _open_elsewhere(self, spot: Spot) -> None:
        try:
            self.post_message(Opened(self._archive.session(spot.elsewhere), spot.line, self._words))
        except background.FAILURES as error:
            background.report(self, error)
