"""The index's tables. Text is kept in zstd blocks, so that a hit needs no transcript opened."""

from __future__ import annotations

import os
import sqlite3

from ccarchive.base import system
from ccarchive.base.home import Home

VERSION = 3
OWN_WORDS = "\ue000user"  # a token that no text yields, to find the user's words first
_SCHEMA = f"""
BEGIN;
CREATE TABLE branches (id INTEGER PRIMARY KEY, name TEXT UNIQUE, tip TEXT);
-- One version of one file, and how far it has been read.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, branch INT, session TEXT, file TEXT, generation INT,
    snapshot TEXT DEFAULT '', latest INT DEFAULT 1, segments INT DEFAULT 0, offset INT DEFAULT 0,
    line INT DEFAULT 1, sha256 TEXT DEFAULT '', open_calls TEXT DEFAULT '{{}}',
    UNIQUE (branch, file, generation)
);
-- A block holds the messages from `first` to `last`, all of one branch.
CREATE TABLE blocks (first INTEGER PRIMARY KEY, last INT, branch INT, newest TEXT);
CREATE TABLE texts (block INTEGER PRIMARY KEY, data BLOB);
-- `file_line` is where a piece of a spilled tool result begins in its own file. The user's words
-- are few and looked at first, so they are kept here and not in the block's text.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, thread INT, identity INT, line INT, time TEXT, kind TEXT, tool TEXT,
    removed INT, file_line INT, start INT, length INT, own_words TEXT
);
CREATE INDEX by_thread ON messages (thread);
-- The tool result that each spilled file belongs to.
CREATE TABLE spills (branch INT, file TEXT, message INT, PRIMARY KEY (branch, file));
CREATE VIRTUAL TABLE tokens USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class OutdatedError(sqlite3.DatabaseError):
    """The index is of another version, or of a history that the archive no longer has."""


def connect(home: Home) -> sqlite3.Connection:
    """The caller holds the index's lock."""
    path = home.path("cache", "search.sqlite")
    system.make_private_folders(os.path.dirname(path))
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    database = sqlite3.connect(path)
    try:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            database.executescript(_SCHEMA)
        elif version != VERSION:
            raise OutdatedError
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
        system.remove(home.path("cache", f"search.sqlite{ending}"))
