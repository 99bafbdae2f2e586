"""The index's tables. Text is kept in zstd blocks, so that a hit needs no transcript opened."""

from __future__ import annotations

import os
import sqlite3

from ccarchive import system
from ccarchive.home import Home

VERSION = 1
OWN_WORDS = "\ue000user"  # a token that no text yields, to find the user's words first
_SCHEMA = f"""
BEGIN;
CREATE TABLE branches (name TEXT PRIMARY KEY, tip TEXT);
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, branch TEXT, session TEXT, file TEXT, generation INT,
    snapshot TEXT, latest INT, segments INT, offset INT, line INT, sha256 TEXT,
    UNIQUE (branch, file, generation)
);
CREATE TABLE blocks (id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, thread INT, identity INT, line INT, time TEXT, kind TEXT, tool TEXT,
    removed INT, block INT, start INT, length INT
);
CREATE INDEX by_thread ON messages (thread);
CREATE VIRTUAL TABLE tokens USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
PRAGMA user_version = {VERSION};
COMMIT;
"""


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
            raise sqlite3.DatabaseError("outdated")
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
