"""What a session was given in a handoff, read from the top of its own transcript."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.base.home import Home
from ccarchive.diff.digest import Chapter
from ccarchive.sessions import pins, resolve
from ccarchive.sessions.pins import Pin
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import branches
from ccarchive.store.repository import Repository
from ccarchive.transcript import given_back, lines
from ccarchive.transcript.given_back import GOAL, HANDOFF, Given
from ccarchive.transcript.records import Reader


class Received(NamedTuple):
    goal: str = ""
    words: Sequence[Given] = ()


def by(home: Home, thread: ArchivedThread, chapters: list[Chapter]) -> Received:
    sessions = {thread.session, chapters[0].session}
    if chapters[0].session != thread.session:  # a fork, which began in another session
        thread = resolve.thread(home, chapters[0].session)
    text = _handoff_in(thread)
    words = given_back.parse(text)
    gone = {name for name in {one.session for one in words} if _is_forgotten(home, name)}
    goal = re.search(rf"(?m)^{GOAL}(?: \(.*?\))?: (.+)", text)
    words = [one for one in words if one.session not in gone]
    for session in sessions:
        standing = {pin.text for pin in as_pins(home, words, session)}
        words = [one for one in words if one.line or one.text in standing]
    if goal is None or gone:
        return Received("", words)
    return Received(goal[1], words)


def as_pins(home: Home, words: Sequence[Given], session: str) -> list[Pin]:
    """What has no line was pinned or written in by the user, and can be unpinned."""
    notes = [one.text for one in words if not one.line]
    return pins.inherited(Repository(home), notes, session)


def _handoff_in(thread: ArchivedThread) -> str:
    transcript = thread.transcript()
    for line in filter(None, lines.split(transcript.read(0, transcript.size))):
        if HANDOFF.encode() in line:
            for record in Reader().read([line]):
                if record.attachment == given_back.ATTACHMENT:
                    return record.text
        if b'"assistant"' in line:
            break
    return ""


def _is_forgotten(home: Home, session: str) -> bool:
    if not session or branches.of_kind(home.repository, branches.SESSIONS, session):
        return False
    return bool(branches.of_kind(home.repository, branches.FORGOTTEN, session))
