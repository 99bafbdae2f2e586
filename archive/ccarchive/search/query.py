"""Answering a search: the user's own words first, then the newest."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from ccarchive.catalog import Entry
from ccarchive.errors import ArchiveError, BadInputError, DamagedError
from ccarchive.home import Home
from ccarchive.search import database as databases
from ccarchive.search import tokens
from ccarchive.store import branches, compression

ROLES = {
    "user": ["user"],
    "assistant": ["assistant", "thinking"],
    "tool": ["tool_use", "tool_result"],
    "summary": ["summary"],
}
_LARGEST_BLOCK = 256 * 1024 * 1024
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
            except (sqlite3.DatabaseError, DamagedError, UnicodeError, TypeError):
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
                SessionIndexer(database, repository, entry).run(indexed.get(entry.branch.name))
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
        (data,) = database.execute("SELECT data FROM blocks WHERE id = ?", [number]).fetchone()
        return compression.decompress(data, _LARGEST_BLOCK)

    wanted = [" ".join(tokens.fold(word).split()) for word in query.words]
    phrases = any(" " in word for word in wanted)
    seen: set[object] = set()
    for own in (True, False):
        for message in database.execute(*_candidates(entries, query, own)):
            (
                session,
                file,
                snapshot,
                line,
                time,
                kind,
                tool,
                removed,
                identity,
                number,
                start,
                length,
            ) = database.execute(_DETAILS, message).fetchone()
            text = block(number)[start : start + length].decode()
            folded = " ".join(tokens.fold(text).split()) if phrases else tokens.fold(text)
            # Forks copy messages; and a tool result may hold the user's words, or spill to a file.
            place = (session, file if file.startswith("subagents/") else "", snapshot, line, time)
            marks = {(identity, text), place} if line else {(identity, text)}
            if all(word in folded for word in wanted):
                if not marks & seen:
                    yield Hit(session, file, snapshot, line, time, kind, tool, bool(removed), text)
                seen |= marks


_DETAILS = """
SELECT session, file, CASE latest WHEN 0 THEN snapshot END, m.line, time, kind, tool, removed,
       identity, block, start, length
FROM messages m JOIN threads t ON t.id = thread WHERE m.id = ?
"""


def _candidates(entries: list[Entry], query: Query, own: bool) -> tuple[str, list[Any]]:
    match = " AND ".join(
        filter(None, [tokens.expression(query.words), own * f'"{databases.OWN_WORDS}"'])
    )
    kinds = [kind for role in query.roles for kind in ROLES[role]]
    in_scope = "SELECT id FROM threads WHERE branch IN (SELECT value FROM json_each(?))"
    conditions = {
        "tokens MATCH ?": match,
        f"+thread IN ({in_scope})": json.dumps([entry.branch.name for entry in entries]),
        "kind IN (SELECT value FROM json_each(?))": kinds and json.dumps(kinds),
        "kind != ?": "" if own else "user",
        "tool = ? COLLATE NOCASE": query.tool,
        "time >= ?": query.since,
        "time <= ?": query.until,
        "removed = ?": query.removed_only,
    }
    given = {condition: value for condition, value in conditions.items() if value}
    source = "tokens CROSS JOIN messages m ON m.id = tokens.rowid" if match else "messages m"
    order = "time DESC, m.line DESC, m.id"
    return f"SELECT m.id FROM {source} WHERE {' AND '.join(given)} ORDER BY {order}", list(
        given.values()
    )
