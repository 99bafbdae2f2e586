"""The user's own words from a session's whole history, ranked for giving back to the model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.home import Home
from ccarchive.diff import quotations
from ccarchive.diff.digest import Chapter, chapter_of
from ccarchive.diff.said import Said
from ccarchive.memory import budget
from ccarchive.sessions import catalog
from ccarchive.sessions.judging.chapters import Chapters
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.transcript import given_back
from ccarchive.transcript.given_back import Given


class Ranked(NamedTuple):
    position: int  # sorting by it puts the oldest first
    words: Given


def history(home: Home, thread: ArchivedThread) -> list[Chapter]:
    """A fork's early history may lie in a session of another project, which stays there."""
    found = Chapters(home, thread).so_far()
    allowed = {thread.session}
    for other in {chapter.session for chapter in found} - allowed:
        project = catalog.named(home, thread.session)[0].project
        if any(entry.is_in(project) for entry in catalog.with_prefix(home, other)):
            allowed.add(other)
    return [chapter for chapter in found if chapter.session in allowed]


def ranked(
    thread: ArchivedThread, chapters: list[Chapter], inherited: Sequence[Given], summary: str | None
) -> list[Ranked]:
    """The likeliest lost decisions first. With no summary, the likeliest decisions.

    `inherited` came in a handoff. What has no line there was pinned or written in by the user,
    so it goes back without being judged.
    """
    notes = [words for words in inherited if not words.line]
    found = [Ranked(index - len(notes), words) for index, words in enumerate(notes)]
    earlier = _as_chapters([words for words in inherited if words.line])
    for quoted in quotations.to_give_back(earlier + chapters, summary):
        words = Given(quoted.text, quoted.line, question=quoted.question, day=_day(quoted.time))
        if quoted.session != thread.session:
            words = words._replace(session=quoted.session[:8])
        found.append(Ranked(quoted.position, words))
    return found


def fitting(best_first: Sequence[Ranked], room: int, session: str = "") -> list[Ranked]:
    """The best of which `given_back.block` makes at most `room` characters. In a handoff, each
    is labelled with the `session` that it comes from."""

    def labelled(words: Given) -> Given:
        return words._replace(session=words.session or session[:8])

    taken = budget.fitting(best_first, room, lambda one: given_back.entry(labelled(one.words)))
    # The tags and the headings for the days were not counted yet.
    while taken and budget.length(given_back.block(map(labelled, oldest_first(taken)))) > room:
        taken.pop()
    return taken


def oldest_first(chosen: Sequence[Ranked]) -> list[Given]:
    return [one.words for one in sorted(chosen)]


def _as_chapters(inherited: list[Given]) -> list[Chapter]:
    chapters = []
    for session, group in groupby(inherited, lambda words: words.session):
        chapters.append(chapter_of(session, list(map(_as_said, group))))
    return chapters


def _as_said(words: Given) -> Said:
    route = "prompt"
    if words.question:
        route = "answer"
    uuid = f"{words.session} {words.line}"
    return Said(words.line, uuid, None, route, words.text, words.question)


def _day(time: str | None) -> str:
    moment = times.local(time)
    if moment is None:
        return ""
    return f"{moment:%Y-%m-%d}"
