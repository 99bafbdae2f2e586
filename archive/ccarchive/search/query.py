"""Answering a search for messages: the user's own words first, then the newest."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from ccarchive.base.errors import BadInputError
from ccarchive.search import candidates, tokens
from ccarchive.search import database as databases
from ccarchive.search.candidates import Filter
from ccarchive.search.index import Index
from ccarchive.store.manifest import agent_of

ROLES = {
    "user": ["user"],
    "assistant": ["assistant", "thinking"],
    "tool": ["tool_use", "tool_result"],
    "summary": ["summary"],
}
_THREAD = """
SELECT session, file, CASE latest WHEN 0 THEN snapshot END
FROM threads JOIN branches ON branch = branches.id WHERE threads.id = ?
"""


class Query(NamedTuple):
    """Times are in the stored form, such as 2027-01-31T14:05:00.000Z."""

    text: str
    roles: tuple[str, ...] = ()
    tool: str = ""
    since: str = ""
    until: str = ""
    removed_only: bool = False
    limit: int = 20

    @property
    def words(self) -> list[str]:
        found = tokens.words(self.text)
        if not found:
            raise BadInputError("The query is empty. Give a word or two to look for.")
        return found

    @property
    def kinds(self) -> list[str]:
        if unknown := set(self.roles) - set(ROLES):
            raise BadInputError(f"{unknown.pop()!r} is no role. They are {', '.join(ROLES)}.")
        return [kind for role in self.roles for kind in ROLES[role]]

    @property
    def filter(self) -> Filter:
        conditions = {
            "kinds": "kind IN (SELECT value FROM json_each(:kinds))",
            "tool": "tool = :tool COLLATE NOCASE",
            "since": "time >= :since",
            "until": "time <= :until",
            "removed_only": "removed",
        }
        given = [condition for name, condition in conditions.items() if getattr(self, name)]
        values = {"tool": self.tool, "since": self.since, "until": self.until}
        return Filter(" AND ".join(given) or "1", {**values, "kinds": json.dumps(self.kinds)})


class Hit(NamedTuple):
    session: str
    file: str
    snapshot: str | None  # set if the line is one of an earlier version of the file
    line: int
    time: str
    kind: str
    tool: str
    removed: bool
    text: str
    file_line: int = 0  # for a spilled tool result, where `text` begins in its file

    @property
    def agent(self) -> str | None:
        return agent_of(self.file)


def search(index: Index, query: Query) -> list[Hit]:
    words = query.words
    if not index.entries:
        return []

    def answer(database: sqlite3.Connection) -> list[Hit]:
        found = hits(database, set(index.branches(database)), query, words)
        return list(islice(found, query.limit))

    return index.ask(answer)


def hits(
    database: sqlite3.Connection, branches: set[int], query: Query, words: list[str]
) -> Iterator[Hit]:
    block_text = lru_cache(maxsize=64)(partial(databases.block_text, database))
    matches = tokens.matcher(words)
    seen: set[object] = set()
    for found in _candidates(database, branches, query, words):
        end = found.start + found.length
        text = found.own_words or block_text(found.block)[found.start : end].decode()
        if not matches(text):
            continue
        session, file, snapshot = database.execute(_THREAD, [found.thread]).fetchone()
        hit = Hit(
            session=os.fsdecode(session),
            file=file,
            snapshot=snapshot,
            line=found.line,
            time=found.time,
            kind=found.kind,
            tool=found.tool,
            removed=bool(found.removed),
            text=text,
            file_line=found.file_line,
        )
        marks = _marks(hit, found.identity)
        if marks.isdisjoint(seen):
            yield hit
        seen |= marks


def _marks(hit: Hit, identity: int) -> set[object]:
    """Forks copy messages; and a tool result may hold the user's words, or spill to a file."""
    if not hit.line:
        return {identity, (hit.session, hit.file)}
    return {identity, (hit.session, hit.agent, hit.line, hit.time)}


def _candidates(
    database: sqlite3.Connection, branches: set[int], query: Query, words: list[str]
) -> Iterator[candidates.Candidate]:
    blocks = candidates.blocks_of(database, branches)
    expression, kinds, wanted = tokens.expression(words), query.kinds, query.filter
    if (not kinds or "user" in kinds) and not query.tool:
        own = " AND ".join(filter(None, [expression, f'"{tokens.OWN_WORDS}"']))
        yield from candidates.newest_first(database, blocks, own, wanted)
    if set(kinds) != {"user"}:
        others = wanted._replace(condition=f"{wanted.condition} AND kind != 'user'")
        yield from candidates.newest_first(database, blocks, expression, others)
