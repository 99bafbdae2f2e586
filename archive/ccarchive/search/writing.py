"""Adding a session's prepared messages to the index."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from itertools import islice

from ccarchive.search import database as databases
from ccarchive.search.pieces import Message, Prepared
from ccarchive.search.planning import FilePlan, Plan
from ccarchive.store import compression

_BLOCK_BYTES = 256 * 1024
_LEVEL = 3
_KNOWN = "SELECT identity, m.id FROM threads t JOIN messages m ON thread = t.id WHERE branch = ?"
_INSERT = """
INSERT INTO messages (
    id, thread, identity, line, time, kind, tool, removed, file_line, start, length, own_words
) VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)
"""
_ADVANCE = """
UPDATE threads SET (snapshot, sha256, open_calls, segments, offset, line) = (?, ?, ?, ?, ?, ?)
WHERE id = ?
"""
# A spilled file may be archived before its tool result, and long before that is removed.
_SHARE_FATE = """
UPDATE messages SET (line, time, tool, removed) = (
    SELECT line, time, tool, removed FROM messages WHERE id = :message
) WHERE thread IN (SELECT id FROM threads WHERE branch = :branch AND file = :file)
"""


class Writer:
    """A message that is there already is passed over, so any piece may be added twice."""

    def __init__(self, database: sqlite3.Connection, plan: Plan) -> None:
        self.database, self.plan = database, plan
        self.known: dict[int, int] = dict(database.execute(_KNOWN, [plan.branch]))
        self.last: int = database.execute("SELECT ifnull(max(id), 0) FROM messages").fetchone()[0]
        self.block, self.newest = bytearray(), ""
        self.rows: list[tuple[object, ...]] = []
        self.tokens: list[tuple[int, str]] = []

    def run(self, results: Iterator[Prepared]) -> str:
        """Takes one result for each piece of the plan. Returns the damage met, if any."""
        damages = [self._add_file(file, results) for file in self.plan.files]
        self._flush()
        run, branch = self.database.execute, self.plan.branch
        spills = run("SELECT file, message FROM spills WHERE branch = ?", [branch])
        for name, message in spills.fetchall():
            run(_SHARE_FATE, {"branch": branch, "file": name, "message": message})
        if not any(damages):
            run("UPDATE branches SET tip = ? WHERE id = ?", [self.plan.tip, branch])
        return max(damages, default="")

    def _add_file(self, file: FilePlan, results: Iterator[Prepared]) -> str:
        run, damage = self.database.execute, ""
        (saved,) = run("SELECT open_calls FROM threads WHERE id = ?", [file.thread]).fetchone()
        tools: dict[str, str] = json.loads(saved)
        for prepared in islice(results, len(file.pieces)):
            damage = damage or prepared.damage
            tools |= prepared.tools
            for message in prepared.messages:
                self._add(file.thread, message, tools.get(message.call, ""))
            for call in prepared.answered:
                tools.pop(call, None)
            self._mark_removed(prepared.removed)
        if damage:
            run("UPDATE threads SET snapshot = ? WHERE id = ?", [file.snapshot, file.thread])
        else:
            run(
                _ADVANCE,
                [file.snapshot, file.sha256, json.dumps(tools), *file.reached, file.thread],
            )
        return damage

    def _add(self, thread: int, message: Message, tool: str) -> None:
        if message.identity in self.known:
            return
        self.last += 1
        self.known[message.identity] = self.last
        start, own_words = len(self.block), None
        if message.kind == "user":
            own_words = message.text
        else:
            self.block += message.text.encode()
        about = (message.identity, message.line, message.time, message.kind, tool)
        place = (message.file_line, start, len(self.block) - start)
        self.rows.append((self.last, thread, *about, *place, own_words))
        self.tokens.append((self.last, message.tokens))
        self.newest = max(self.newest, message.time)
        if message.spilled:
            spill = [self.plan.branch, message.spilled, self.last]
            self.database.execute("INSERT OR IGNORE INTO spills VALUES (?, ?, ?)", spill)
        if len(self.block) >= _BLOCK_BYTES or (self.last + 1) % databases.VOLUME_SIZE == 0:
            self._flush()

    def _mark_removed(self, identities: list[int]) -> None:
        if identities:
            self._flush()
            gone = json.dumps([self.known[one] for one in identities if one in self.known])
            mark = "UPDATE messages SET removed = 1 WHERE id IN (SELECT value FROM json_each(?))"
            self.database.execute(mark, [gone])

    def _flush(self) -> None:
        if not self.rows:
            return
        database, first = self.database, self.tokens[0][0]
        volume = databases.open_volume(database, first // databases.VOLUME_SIZE)
        database.executemany(_INSERT, self.rows)
        database.executemany(f"INSERT INTO {volume} (rowid, text) VALUES (?, ?)", self.tokens)
        block = [first, self.last, self.plan.branch, self.newest]
        database.execute("INSERT INTO blocks VALUES (?, ?, ?, ?)", block)
        text = compression.compress(self.block, _LEVEL)
        database.execute("INSERT INTO texts VALUES (?, ?)", [first, text])
        self.block, self.newest, self.rows, self.tokens = bytearray(), "", [], []
