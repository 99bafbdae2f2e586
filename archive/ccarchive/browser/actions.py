"""What every key that acts on a spot needs, and the two that ask no question: copy and pin."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from textual.screen import Screen

from ccarchive import Archive
from ccarchive.base.projects import Project
from ccarchive.base.text import harmless
from ccarchive.browser import clipboard
from ccarchive.browser.background import Lane
from ccarchive.browser.dialogs import Choice
from ccarchive.browser.panes import Spot
from ccarchive.sessions.session import Session

Result = TypeVar("Result")
Answers = dict[str, Callable[[], None]]
_NOTICEABLE = 0.7  # seconds


class Setting(NamedTuple):
    """An open session, and the screen on which to ask and tell."""

    screen: Screen[None]
    archive: Archive
    session: Session
    here: Project

    def run(self, job: Callable[[], Result], done: Callable[[Result], object]) -> None:
        lane = Lane(self.screen, done)

        def reassure() -> None:
            if lane.busy:
                self.screen.notify("Working…", timeout=3)

        lane.start(job)
        self.screen.set_timer(_NOTICEABLE, reassure)

    def tell(self, message: str) -> None:
        self.screen.notify(harmless(message), markup=False)

    def ask(self, question: str, answers: Answers) -> None:
        def answered(answer: str | None) -> None:
            if answer:
                answers[answer]()

        self.screen.app.push_screen(Choice(question, list(answers)), answered)


def copy(setting: Setting, spot: Spot) -> None:
    if spot.text:
        clipboard.copy(setting.screen, spot.text)
    else:
        setting.tell("There is no text to copy here.")


def pin(setting: Setting, spot: Spot, for_project: bool) -> None:
    setting.run(partial(_toggle_pin, setting, spot.text.strip(), for_project), setting.tell)


def _toggle_pin(setting: Setting, text: str, for_project: bool) -> str:
    archive, project = setting.archive, setting.session.project
    session, scope = setting.session.id, "this session"
    if for_project:
        session, scope = "", f"the project {project.name}"
    for pinned in archive.pins(project, session):
        if pinned.text == text and (pinned.session or "") == session:
            archive.unpin(pinned.id, project, session)
            return f"Unpinned for {scope}."
    archive.pin(text, project, session)
    return f"Pinned for {scope}: it goes back to Claude after every compaction."
