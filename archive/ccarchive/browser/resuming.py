"""Going on from a spot in a new session. Nothing is written until the user has agreed."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ccarchive.base import times
from ccarchive.browser import clipboard
from ccarchive.browser.actions import Answers, Setting
from ccarchive.browser.dialogs import Choice
from ccarchive.browser.panes import Spot
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.views.terminal import thousands

if TYPE_CHECKING:
    from ccarchive.recovery.point import Point
    from ccarchive.recovery.resume import Resumed


def resume(setting: Setting, spot: Spot) -> None:
    if spot.line is None and spot.compaction is None:
        setting.tell("Choose a message, a compaction or a file's version to go on from.")
    else:
        setting.run(partial(_find_point, setting, spot), lambda found: _offer(setting, *found))


def _find_point(setting: Setting, spot: Spot) -> tuple[Snapshot, Point]:
    archive, session = setting.archive, setting.session
    if spot.compaction and not session.agent:
        snapshot = archive.snapshot(f"{session.id}@{spot.compaction}:pre")
        return snapshot, archive.resume_point(snapshot)
    if spot.elsewhere:
        session = archive.session(spot.elsewhere)
    snapshot = session.latest
    return snapshot, archive.resume_point(snapshot, spot.line)


def _offer(setting: Setting, snapshot: Snapshot, point: Point) -> None:
    confirm = partial(_confirm, setting, snapshot)
    if not point.too_full:
        confirm(point)
        return
    answers: Answers = {}
    if earlier := point.earlier:
        instead = f"Go on from line {earlier.line} ({times.friendly(earlier.time)}) instead"
        find = partial(setting.archive.resume_point, snapshot, earlier.line)
        answers[instead] = partial(setting.run, find, confirm)
    whole = "Keep it all, and compact it or choose a larger model yourself"
    if point.large_model:
        whole = f"Keep it all, with {point.large_model}"
    answers[whole] = partial(confirm, point)
    setting.ask(f"That context is too full to take a prompt: {_fullness(point)}.", answers)


def _confirm(setting: Setting, snapshot: Snapshot, point: Point) -> None:
    place = f"after line {point.line}"
    if point.line is None:
        place = f"just before compaction {snapshot.compaction}"
    question = (
        f"A new session will go on from {place}, with {_fullness(point)}. "
        "The original stays as it is."
    )
    make = partial(setting.archive.resume, snapshot, point, setting.here)
    answers: Answers = {
        "Start Claude Code on it": partial(setting.run, make, setting.screen.app.exit),
        "Copy the command that starts it": partial(setting.run, make, partial(_copy, setting)),
    }
    setting.ask(question, answers)


def _copy(setting: Setting, resumed: Resumed) -> None:
    clipboard.copy(setting.screen, resumed.command)
    setting.screen.app.push_screen(Choice(f"To go on, run:\n\n{resumed.command}", [], "Close"))


def _fullness(point: Point) -> str:
    return f"about {thousands(point.tokens)} of {thousands(point.window)} tokens"
