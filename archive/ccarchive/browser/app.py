"""The browser's application: a list of sessions, with the sessions that were opened on top."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from textual.app import App
from textual.binding import Binding, BindingType

from ccarchive import Archive
from ccarchive.base.projects import Project
from ccarchive.browser import background
from ccarchive.browser.listing import Listing, Opened

if TYPE_CHECKING:
    from ccarchive.recovery.resume import Resumed

Ending: TypeAlias = "Resumed | None"


class Browser(App[Ending]):
    """Ends with the resumed session to start Claude Code on, if the user made one."""

    TITLE = "ccarchive"
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        archive: Archive,
        here: Project,
        everywhere: bool = False,
        words: str = "",
        first: Opened | None = None,
    ) -> None:
        super().__init__()
        self.animation_level = "none"  # each frame would cross the network over ssh
        self._archive, self._here, self._first = archive, here, first
        self._listing = partial(Listing, archive, archive.sessions(), here, everywhere, words)

    def on_mount(self) -> None:
        self.push_screen(self._listing())
        if self._first:
            self.post_message(self._first)

    def on_opened(self, opened: Opened) -> None:
        # The readers and renderers would add a fifth to the wait for the first screen.
        from ccarchive.browser.reading import Reading

        try:
            self.push_screen(Reading(self._archive, self._here, opened))
        except background.FAILURES as error:
            background.report(self.screen, error)
