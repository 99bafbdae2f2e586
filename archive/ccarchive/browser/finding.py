"""Which sessions the first screen lists for what has been typed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import humanize
from rich.text import Text

from ccarchive import Archive
from ccarchive.base import times
from ccarchive.base.text import count, one_line
from ccarchive.browser import rows
from ccarchive.sessions.session import Session

if TYPE_CHECKING:
    from ccarchive.search.index import Progress

_MOST_RANKED = 60


class Found(NamedTuple):
    session: Session
    line: int | None = None
    passage: str = ""

    def row(self, words: str) -> Text:
        session = self.session
        title = session.title or session.id
        facts = [times.friendly(session.active), one_line(session.project.name)]
        if self.passage:
            return rows.row(title, facts, words, self.passage)
        facts.append(one_line(session.id[:8]))
        if session.compaction_count:
            facts.append(count(session.compaction_count, "compaction"))
        facts.append(humanize.naturalsize(session.size))
        if session.foreign:
            facts.append("from another machine")
        if session.damage:
            facts.append("damaged")
        return rows.row(title, facts, words)


def named(typed: str, sessions: list[Session]) -> list[Found]:
    """By title, project or id, which needs no index."""
    words, found = typed.casefold().split(), []
    for session in sessions:
        name = f"{session.title} {session.project.name}".casefold()
        if all(word in name or session.id.startswith(word) for word in words):
            found.append(Found(session))
    return found


def ranked(
    archive: Archive, typed: str, sessions: list[Session], progress: Progress
) -> list[Found]:
    from ccarchive.search.query import Query  # the first screen need not wait for it

    if not typed.strip('" '):
        return []
    by_id = {session.id: session for session in reversed(sessions)}
    found = []
    for match in archive.search_sessions(Query(typed, limit=_MOST_RANKED), sessions, progress):
        session, hit = by_id[match.session], match.example
        if hit is None:
            found.append(Found(session))
        elif hit.agent or hit.snapshot:  # its line is not one of this transcript
            found.append(Found(session, None, hit.text))
        else:
            found.append(Found(session, hit.line, hit.text))
    return found
