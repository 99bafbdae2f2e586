"""Answering a search: the user's own words first, then the newest."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ccarchive.base.errors import ArchiveError, BadInputError, DamagedError
from ccarchive.base.home import Home
from ccarchive.search import candidates, tokens
from ccarchive.search import database as databases
from ccarchive.sessions.catalog import Entry
from ccarchive.store import branches, compression

ROLES = {
    "user": ["user"],
    "assistant": ["assistant", "thinking"],
    "tool": ["tool_use", "tool_result"],
    "summary": ["summary"],
}
_LARGEST_BLOCK = 256 * 1024 * 1024
_THREAD = "SELECT session, file, CASE latest WHEN 0 THEN snapshot END FROM threads WHERE id = ?"
Progress = Callable[[list[Entry]], Iterable[Entry]]


class Query(NamedTuple):
    words: list[str]
    roles: tuple[str, ...] = ()
    tool: str = ""
    since: str = ""
    until: str = ""
    removed_only: bool = False
    limit: int = 20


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


def search(
    home: Home, entries: list[Entry], query: Query, progress: Progress, warn: Callable[[str], None]
) -> list[Hit]:
    """Up to one hit more than the limit, to show that there are more."""
    if not query.words:
        raise BadInputError("The query is empty. Give a word or two to look for.")
    if not entries:
        return []

    def answer(database: sqlite3.Connection) -> list[Hit]:
        with closing(database):
            _update(database, home, entries, progress, warn)
            return list(islice(_hits(database, entries, query), query.limit + 1))

    try:
        with home.lock("cache", shared=True), home.lock("index"):
            try:
                return answer(databases.connect(home))
            except (sqlite3.DatabaseError, DamagedError, ValueError, TypeError):
                databases.discard(home)
                return answer(databases.connect(home))
    except (OSError, sqlite3.OperationalError) as error:
        warn(f"The index cannot be kept ({error}), so it is made afresh for this search.")
        return answer(databases.in_memory())


def _update(
    database: sqlite3.Connection,
    home: Home,
    entries: list[Entry],
    progress: Progress,
    warn: Callable[[str], None],
) -> None:
    indexed = dict(database.execute("SELECT name, tip FROM branches"))
    behind = [entry for entry in reversed(entries) if indexed.get(entry.branch.name) != entry.tip]
    if not behind:
        return
    from ccarchive.search.indexing import SessionIndexer
    from ccarchive.store.repository import Repository

    repository = Repository(home)
    database.execute("PRAGMA synchronous = OFF")  # a damaged index is simply rebuilt
    for entry in progress(behind):
        try:
            if entry.damage:
                raise DamagedError(entry.damage)
            with database:
                SessionIndexer(database, repository, entry).run()
        except ArchiveError as error:
            if branches.with_key(home.repository, branches.SESSIONS, entry.session):
                warn(f"Session {entry.session} was not searched. {error}")
    if len(behind) > 50:
        with database:
            database.execute("INSERT INTO tokens (tokens) VALUES ('optimize')")
        database.execute("VACUUM")


def _hits(database: sqlite3.Connection, entries: list[Entry], query: Query) -> Iterator[Hit]:
    @lru_cache(maxsize=64)
    def block(number: int) -> bytes:
        (data,) = database.execute("SELECT data FROM texts WHERE block = ?", [number]).fetchone()
        return compression.decompress(data, _LARGEST_BLOCK)

    matches = tokens.matcher(query.words)
    seen: set[object] = set()
    for found in _candidates(database, entries, query):
        end = found.start + found.length
        text = found.own_words or block(found.block)[found.start : end].decode()
        if not matches(text):
            continue
        session, file, snapshot = database.execute(_THREAD, [found.thread]).fetchone()
        # Forks copy messages; and a tool result may hold the user's words, or spill to a file.
        place = (session, file if file.startswith("subagents/") else "", found.line, found.time)
        marks = {found.identity, place if found.line else (session, file)}
        if not marks & seen:
            said = (found.line, found.time, found.kind, found.tool, bool(found.removed), text)
            yield Hit(session, file, snapshot, *said, found.file_line)
        seen |= marks


def _candidates(
    database: sqlite3.Connection, entries: list[Entry], query: Query
) -> Iterator[candidates.Candidate]:
    names = {entry.branch.name for entry in entries}
    known = database.execute("SELECT id, name FROM branches")
    blocks = candidates.blocks_of(database, {number for number, name in known if name in names})
    kinds = [kind for role in query.roles for kind in ROLES[role]]
    filters = {
        "kind IN (SELECT value FROM json_each(?))": kinds and json.dumps(kinds),
        "tool = ? COLLATE NOCASE": query.tool,
        "time >= ?": query.since,
        "time <= ?": query.until,
        "removed = ?": query.removed_only,
    }
    given: dict[str, object] = {condition: value for condition, value in filters.items() if value}
    expression = tokens.expression(query.words)
    if (not kinds or "user" in kinds) and not query.tool:
        own = " AND ".join(filter(None, [expression, f'"{databases.OWN_WORDS}"']))
        yield from candidates.newest_first(database, blocks, own, given)
    if set(kinds) != {"user"}:
        others = given | {"kind != ?": "user"}
        yield from candidates.newest_first(database, blocks, expression, others)
