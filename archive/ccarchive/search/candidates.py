"""The messages that may match a query, newest first, read only as far as they are asked for."""

from __future__ import annotations

import json
import sqlite3
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple


class Candidate(NamedTuple):
    time: str
    line: int
    seniority: int  # of copies, the one that was indexed first is preferred
    thread: int
    identity: int
    kind: str
    tool: str
    removed: int
    file_line: int
    block: int
    start: int
    length: int
    own_words: str | None


class Block(NamedTuple):
    newest: str
    first: int
    last: int


_SELECT = """
SELECT time, line, -id, thread, identity, kind, tool, removed, file_line, ?,
       start, length, own_words
FROM messages WHERE id IN (SELECT value FROM json_each(?))
"""


def blocks_of(database: sqlite3.Connection, branches: set[int]) -> list[Block]:
    rows = database.execute("SELECT branch, newest, first, last FROM blocks ORDER BY newest DESC")
    return [
        Block(newest, first, last) for branch, newest, first, last in rows if branch in branches
    ]


def newest_first(
    database: sqlite3.Connection,
    blocks: list[Block],
    expression: str,
    conditions: Mapping[str, object],
) -> Iterator[Candidate]:
    """A common word is in most messages, and SQL would fetch them all just to sort them."""
    matching = _matching(database, expression)
    select = " AND ".join([_SELECT, *conditions])
    waiting: list[Candidate] = []
    for block in blocks:
        while waiting and waiting[-1].time > block.newest:
            yield waiting.pop()
        if ids := matching[bisect_left(matching, block.first) : bisect_right(matching, block.last)]:
            given = [block.first, json.dumps(list(ids)), *conditions.values()]
            for row in database.execute(select, given):
                insort(waiting, Candidate._make(row))
    yield from reversed(waiting)


def _matching(database: sqlite3.Connection, expression: str) -> Sequence[int]:
    if not expression:
        return range(2**62)
    select = "SELECT json_group_array(rowid) FROM tokens WHERE tokens MATCH ?"
    return sorted(json.loads(database.execute(select, [expression]).fetchone()[0]))
