"""Which pieces of a session the index does not have yet."""

from __future__ import annotations

import os
import sqlite3
from itertools import pairwise
from typing import NamedTuple

from ccarchive.search import database as databases
from ccarchive.search.pieces import SPILLS, Piece
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import snapshots
from ccarchive.store.branches import Branch
from ccarchive.store.manifest import MAIN, agent_of
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.store.trees import MANIFEST

_RANGE_BYTES = 4 * 1024 * 1024


class Reached(NamedTuple):
    """How far a transcript has been read: its closed segments, and a place after them."""

    segments: int
    offset: int
    line: int


class FilePlan(NamedTuple):
    thread: int
    snapshot: str
    sha256: str
    pieces: list[Piece]
    reached: Reached


class Plan(NamedTuple):
    branch: int
    tip: str
    files: list[FilePlan]


def plan(database: sqlite3.Connection, repository: Repository, branch: Branch, tip: str) -> Plan:
    number, indexed = _row_of(database, branch)
    versions, goes_on = _versions(repository, branch, tip, indexed)
    if indexed and not goes_on:  # the history was rewritten
        databases.delete_branches(database, [number])
        number, _ = _row_of(database, branch)
    files = []
    for name, generation in sorted(versions, key=lambda key: (key[0] != MAIN, key)):
        if name == MAIN or agent_of(name) or name.startswith(SPILLS):
            thread = ArchivedThread(versions[name, generation], name)
            if found := _plan_file(database, number, thread):
                files.append(found)
    return Plan(number, tip, files)


def _row_of(database: sqlite3.Connection, branch: Branch) -> tuple[int, str | None]:
    insert = "INSERT OR IGNORE INTO branches (name, session) VALUES (?, ?)"
    database.execute(insert, [branch.name, os.fsencode(branch.key)])
    select = "SELECT id, tip FROM branches WHERE name = ?"
    number, tip = database.execute(select, [branch.name]).fetchone()
    return number, tip


def _versions(
    repository: Repository, branch: Branch, tip: str, indexed: str | None
) -> tuple[dict[tuple[str, int], StoredSnapshot], bool]:
    """The newest snapshot of each file's generations since `indexed`, and if that was met."""
    versions: dict[tuple[str, int], StoredSnapshot] = {}
    last_shape = None
    for snapshot in snapshots.history(repository, branch, tip):
        if snapshot.id == indexed:
            return versions, True
        shape = (snapshot.main.state["generation"], _side_entries(snapshot))
        if shape != last_shape:
            for name, file in snapshot.files.items():
                versions.setdefault((name, file.state["generation"]), snapshot)
        last_shape = shape
    return versions, False


def _side_entries(snapshot: StoredSnapshot) -> list[object]:
    """They are equal in two snapshots whose side files are."""
    return [entry for name, entry in snapshot.entries.items() if name not in (MAIN, MANIFEST)]


def _plan_file(
    database: sqlite3.Connection, branch: int, thread: ArchivedThread
) -> FilePlan | None:
    state, run = thread.stored.state, database.execute
    key = [branch, thread.file, state["generation"]]
    run("INSERT OR IGNORE INTO threads (branch, file, generation) VALUES (?, ?, ?)", key)
    run("UPDATE threads SET latest = 0 WHERE branch = ? AND file = ? AND generation < ?", key)
    number, sha256, segments, offset, line = run(
        "SELECT id, sha256, segments, offset, line FROM threads "
        "WHERE branch = ? AND file = ? AND generation = ?",
        key,
    ).fetchone()
    if sha256 == state["sha256"]:
        return None
    snapshot, reached = thread.tip, Reached(segments, offset, line)
    whole = Piece(snapshot.repository.home.root, snapshot.branch, snapshot.id, thread.file)
    pieces = [whole]
    if not thread.file.startswith(SPILLS):
        pieces, reached = _pieces_of(thread, whole, reached)
    return FilePlan(number, snapshot.id, state["sha256"], pieces, reached)


def _pieces_of(
    thread: ArchivedThread, whole: Piece, reached: Reached
) -> tuple[list[Piece], Reached]:
    transcript, state = thread.transcript(), thread.stored.state
    closed = list(transcript.boundaries)
    if any(offset >= state["settled"] for _, offset, _ in state["boundaries"]):
        closed.pop()  # its summary has not been written
    pieces = [whole._replace(segment=index) for index in range(reached.segments, len(closed))]
    first = max([(reached.offset, reached.line), *((p.offset, p.line) for p in closed)])
    starts = [first]
    for start in transcript.starts:
        if start[0] >= starts[-1][0] + _RANGE_BYTES:
            starts.append(start)
    for (offset, line), (end, _) in pairwise([*starts, (transcript.size, 0)]):
        pieces.append(whole._replace(start=offset, end=end, line=line))
    # The last frame may end in half a line, so it is read again next time.
    return pieces, Reached(len(closed), *max(first, transcript.starts[-1]))
