"""The messages that may match a query, newest first, read only as far as they are asked for."""

from __future__ import annotations

import json
import sqlite3
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from ccarchive.search import database as databases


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


class Filter(NamedTuple):
    condition: str  # SQL, with named parameters
    values: dict[str, str]


_SELECT = """
SELECT time, line, -id, thread, identity, kind, tool, removed, file_line, :block,
       start, length, own_words
FROM messages WHERE id IN (SELECT value FROM json_each(:ids)) AND
"""


def blocks_of(database: sqlite3.Connection, branches: set[int]) -> list[Block]:
    select = """
        SELECT newest, first, last FROM blocks
        WHERE branch IN (SELECT value FROM json_each(?)) ORDER BY newest DESC
    """
    return list(map(Block._make, database.execute(select, [json.dumps(list(branches))])))


def newest_first(
    database: sqlite3.Connection, blocks: list[Block], expression: str, wanted: Filter
) -> Iterator[Candidate]:
    """A common word is in most messages, and SQL would fetch them all just to sort them."""
    in_volume = cache(partial(_matching, database, expression))
    waiting: list[Candidate] = []
    for block in blocks:
        while waiting and waiting[-1].time > block.newest:
            yield waiting.pop()
        matching = in_volume(block.first // databases.VOLUME_SIZE)
        if ids := matching[bisect_left(matching, block.first) : bisect_right(matching, block.last)]:
            values = {**wanted.values, "block": block.first, "ids": json.dumps(list(ids))}
            for row in database.execute(_SELECT + wanted.condition, values):
                insort(waiting, Candidate._make(row))
    yield from reversed(waiting)


def _matching(database: sqlite3.Connection, expression: str, volume: int) -> Sequence[int]:
    if not expression:
        return range(2**62)
    select = f"SELECT json_group_array(rowid) FROM ({databases.matching(volume)})"
    return sorted(json.loads(database.execute(select, {"expression": expression}).fetchone()[0]))
