"""cache/index.sqlite: what was worked out from the archive, and can be worked out again.

Each row belongs to one session, so that `forget` and `erase` can drop exactly those. A cache that
cannot be read or written costs only speed.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import BusyError
from ccarchive.base.home import Home

_VERSION = 1
_PATIENCE = 2.0
_SCHEMA = f"""
BEGIN IMMEDIATE;
DROP TABLE IF EXISTS rows;
CREATE TABLE rows (kind TEXT, session BLOB, key TEXT, value BLOB, PRIMARY KEY (kind, session, key));
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class Row(NamedTuple):
    session: str
    key: str
    value: bytes


def read(home: Home, kind: str, session: str | None = None) -> list[Row]:
    """The rows of one kind: all, or one session's."""
    if not os.path.exists(_path(home)):
        return []
    select = "SELECT session, key, value FROM rows WHERE kind = ?"
    arguments: list[object] = [kind]
    if session is not None:
        select += " AND session = ?"
        arguments.append(os.fsencode(session))
    with suppress(sqlite3.Error, OSError), _connection(home) as database:
        found = database.execute(select, arguments).fetchall()
        return [Row(os.fsdecode(name), key, value) for name, key, value in found]
    return []


def write(home: Home, kind: str, rows: Iterable[Row], still_true: Callable[[], bool]) -> None:
    """`still_true` is asked under the lock that deletion holds, so nothing deleted comes back."""
    insert = "INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)"
    values = [(kind, os.fsencode(row.session), row.key, row.value) for row in rows]
    with suppress(sqlite3.Error, OSError, BusyError), home.lock("cache", shared=True, patience=0):
        if values and still_true():
            with _connection(home) as database:
                database.executemany(insert, values)


def drop(home: Home, sessions: Iterable[str]) -> None:
    """Overwrite all rows of these sessions. The caller holds the lock "cache" exclusively."""
    if not os.path.exists(_path(home)):
        return
    names = [(os.fsencode(session),) for session in sessions]
    delete = "DELETE FROM rows WHERE kind IN (SELECT DISTINCT kind FROM rows) AND session = ?"
    try:
        with _connection(home) as database:
            database.executemany(delete, names)
    except sqlite3.Error:
        _discard(home)


@contextmanager
def _connection(home: Home) -> Iterator[sqlite3.Connection]:
    path = _path(home)
    if not os.path.exists(path):
        system.make_private_folders(os.path.dirname(path))
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA secure_delete = ON")
            if database.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
                database.executescript(_SCHEMA)
            yield database
    except sqlite3.OperationalError:
        raise  # locked, full or read-only: the file itself is sound
    except sqlite3.DatabaseError:
        _discard(home)
        raise


def _discard(home: Home) -> None:
    for ending in ("-journal", ""):
        system.remove(_path(home) + ending)


def _path(home: Home) -> str:
    return home.path("cache", "index.sqlite")
