"""The index's tables. Text is kept in zstd blocks, so that a hit needs no transcript opened.

Tokens lie in volumes, each an FTS5 table for one range of messages. A deleted word stays in such
a table until the whole table is rewritten, and volumes keep that cost the same at any size.
"""

from __future__ import annotations

import os
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.search import tokens
from ccarchive.store import compression

# Deleting a message needs the very tokens that were added, and they follow Unicode's version.
VERSION = 500 + int(unicodedata.unidata_version.partition(".")[0])
VOLUME_SIZE = 1 << 13
BROKEN = (sqlite3.DatabaseError, UnicodeError)
_PATIENCE = 60.0
_LARGEST_BLOCK = 256 * 1024 * 1024
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS branches (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, session BLOB, tip TEXT
);
-- One version of one file, and how far it has been read.
CREATE TABLE IF NOT EXISTS threads (
    id INTEGER PRIMARY KEY, branch INT, file TEXT, generation INT,
    snapshot TEXT DEFAULT '', latest INT DEFAULT 1, segments INT DEFAULT 0, offset INT DEFAULT 0,
    line INT DEFAULT 1, sha256 TEXT DEFAULT '', open_calls TEXT DEFAULT '{{}}',
    UNIQUE (branch, file, generation)
);
-- A block holds the messages from `first` to `last`, all of one branch.
CREATE TABLE IF NOT EXISTS blocks (first INTEGER PRIMARY KEY, last INT, branch INT, newest TEXT);
CREATE TABLE IF NOT EXISTS texts (block INTEGER PRIMARY KEY, data BLOB);
-- `file_line` is where a piece of a spilled tool result begins in its own file. The user's words
-- are few and looked at first, so they are kept here and not in the block's text.
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY, thread INT, identity INT, line INT, time TEXT, kind TEXT, tool TEXT,
    removed INT, file_line INT, start INT, length INT, own_words TEXT
);
CREATE INDEX IF NOT EXISTS by_thread ON messages (thread);
-- The tool result that each spilled file belongs to.
CREATE TABLE IF NOT EXISTS spills (branch INT, file TEXT, message INT, PRIMARY KEY (branch, file));
CREATE TABLE IF NOT EXISTS volumes (number INTEGER PRIMARY KEY);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_VOLUME = "fts5(text, content='', detail=none, columnsize=0, tokenize=ascii)"


def connect(home: Home) -> sqlite3.Connection:
    path = _path(home)
    home.create()
    system.make_private_folders(os.path.dirname(path))
    if not os.path.isfile(path):
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    database = sqlite3.connect(path, timeout=_PATIENCE)
    try:
        database.execute("PRAGMA synchronous = OFF")  # a damaged index is simply rebuilt
        database.execute("PRAGMA secure_delete = ON")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            database.executescript(_SCHEMA)
        elif version != VERSION:
            raise sqlite3.DatabaseError("the index is of another version")
    except BaseException:
        database.close()
        raise
    return database


def in_memory() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.executescript(_SCHEMA)
    return database


def discard(home: Home) -> None:
    for ending in ("-journal", ""):
        system.remove(_path(home) + ending)


def open_volume(database: sqlite3.Connection, number: int) -> str:
    """The name of its table, which is made if need be."""
    table = f"tokens_{number}"
    if database.execute("INSERT OR IGNORE INTO volumes VALUES (?)", [number]).rowcount:
        database.execute(f"CREATE VIRTUAL TABLE {table} USING {_VOLUME}")
        database.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('automerge', 0)")
        if database.execute("SELECT 1 FROM volumes WHERE number = ?", [number - 1]).fetchone():
            _rewrite_volume(database, number - 1)
    return table


def matching(number: int) -> str:
    """A query for the messages of a volume whose tokens match the parameter :expression."""
    return f"SELECT rowid FROM tokens_{number} WHERE tokens_{number} MATCH :expression"


def volumes(database: sqlite3.Connection) -> list[int]:
    return [number for (number,) in database.execute("SELECT number FROM volumes")]


def block_text(database: sqlite3.Connection, block: int) -> bytes:
    row = database.execute("SELECT data FROM texts WHERE block = ?", [block]).fetchone()
    if row is None:
        raise sqlite3.DatabaseError("a block of the index is missing")
    try:
        return compression.decompress(row[0], _LARGEST_BLOCK)
    except DamagedError as error:
        raise sqlite3.DatabaseError("a block of the index is unreadable") from error


def drop(home: Home, sessions: Iterable[str]) -> None:
    """Leave no word of these sessions in the index. The caller holds the lock "cache"."""
    if not os.path.isfile(_path(home)):
        return
    try:
        with closing(connect(home)) as database, database:
            select = "SELECT id FROM branches WHERE session = ?"
            rows = [
                row for name in sessions for row in database.execute(select, [os.fsencode(name)])
            ]
            delete_branches(database, [branch for (branch,) in rows])
    except BROKEN:
        discard(home)


def delete_branches(database: sqlite3.Connection, branches: list[int]) -> None:
    touched: set[int] = set()
    for branch in branches:
        blocks = database.execute("SELECT first, last FROM blocks WHERE branch = ?", [branch])
        for first, last in blocks.fetchall():
            _delete_block(database, first, last)
            touched.update(range(first // VOLUME_SIZE, last // VOLUME_SIZE + 1))
        left = "SELECT 1 FROM threads JOIN messages ON thread = threads.id WHERE branch = ?"
        if database.execute(left, [branch]).fetchone():
            raise sqlite3.DatabaseError("the index has messages outside its blocks")
        for table in ("threads", "spills", "blocks"):
            database.execute(f"DELETE FROM {table} WHERE branch = ?", [branch])
        database.execute("DELETE FROM branches WHERE id = ?", [branch])
    for number in touched:
        _rewrite_volume(database, number)


def _delete_block(database: sqlite3.Connection, first: int, last: int) -> None:
    block = block_text(database, first)
    select = "SELECT id, start, length, own_words FROM messages WHERE id BETWEEN ? AND ?"
    for message, start, length, own_words in database.execute(select, [first, last]).fetchall():
        text = own_words or block[start : start + length].decode()
        table = f"tokens_{message // VOLUME_SIZE}"
        database.execute(
            f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, ?)",
            [message, tokens.indexable(text, bool(own_words))],
        )
    database.execute("DELETE FROM messages WHERE id BETWEEN ? AND ?", [first, last])
    database.execute("DELETE FROM texts WHERE block = ?", [first])


def _rewrite_volume(database: sqlite3.Connection, number: int) -> None:
    database.execute(f"INSERT INTO tokens_{number} (tokens_{number}) VALUES ('optimize')")


def _path(home: Home) -> str:
    return home.path("cache", "search.sqlite")
