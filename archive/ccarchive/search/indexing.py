"""Adding to the index whatever a session has gained since it was last indexed."""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.diff import removal
from ccarchive.search import tokens
from ccarchive.search.database import OWN_WORDS, OutdatedError
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import compression, snapshots
from ccarchive.store.manifest import MAIN, agent_of
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile, StoredSnapshot
from ccarchive.transcript import lines, reading
from ccarchive.transcript.records import Reader, Record

_BLOCK_BYTES = 256 * 1024
_LEVEL = 3
_SPILLS = "tool-results/"
_SPILL_PATH = re.compile(r"tool-results[/\\]([\w.-]*\w)")
# A spilled file may be archived before its tool result, and long before that is removed.
_SHARE_FATE = """
UPDATE messages SET (line, time, tool, removed) = (
    SELECT line, time, tool, removed FROM messages WHERE id = :message
) WHERE thread IN (SELECT id FROM threads WHERE branch = :branch AND file = :file)
"""


class _Message(NamedTuple):
    identity: int
    line: int
    time: str
    kind: str
    tool: str = ""
    file_line: int = 0


class SessionIndexer:
    def __init__(self, database: sqlite3.Connection, repository: Repository, entry: Entry) -> None:
        self.database, self.repository, self.entry = database, repository, entry
        run = database.execute
        run("INSERT OR IGNORE INTO branches (name) VALUES (?)", [entry.branch.name])
        self.branch, self.indexed_tip = run(
            "SELECT id, tip FROM branches WHERE name = ?", [entry.branch.name]
        ).fetchone()
        held = "SELECT identity, m.id FROM threads t JOIN messages m ON thread = t.id"
        self.known: dict[int, int] = dict(run(f"{held} WHERE branch = ?", [self.branch]))
        self.last: int = run("SELECT ifnull(max(id), 0) FROM messages").fetchone()[0]
        self.block, self.first, self.newest = bytearray(), self.last + 1, ""
        self.thread = 0
        self.open_calls: dict[str, str] = {}

    def run(self) -> None:
        for (name, _), (snapshot, file) in sorted(self._versions().items(), key=_main_first):
            if name == MAIN or agent_of(name) or name.startswith(_SPILLS):
                self._index_file(snapshot, name, file)
        self._flush()
        run = self.database.execute
        spills = run("SELECT file, message FROM spills WHERE branch = ?", [self.branch])
        for name, message in spills.fetchall():
            run(_SHARE_FATE, {"branch": self.branch, "file": name, "message": message})
        run("UPDATE branches SET tip = ? WHERE id = ?", [self.entry.tip, self.branch])

    def _versions(self) -> dict[tuple[str, int], tuple[StoredSnapshot, StoredFile]]:
        """The fullest state of each generation of each file in the snapshots not yet indexed."""
        versions: dict[tuple[str, int], tuple[StoredSnapshot, StoredFile]] = {}
        last: tuple[object, ...] = ()
        for snapshot in snapshots.history(self.repository, self.entry.branch, self.entry.tip):
            if snapshot.id == self.indexed_tip:
                return versions
            shape = (snapshot.main.state["generation"], snapshot.entries.get("files.json"))
            for name, file in snapshot.files.items() if shape != last else []:
                versions.setdefault((name, file.state["generation"]), (snapshot, file))
            last = shape
        if self.indexed_tip:
            raise OutdatedError
        return versions

    def _index_file(self, snapshot: StoredSnapshot, name: str, file: StoredFile) -> None:
        state, run = file.state, self.database.execute
        key = [self.branch, name, state["generation"]]
        run(
            "INSERT OR IGNORE INTO threads (branch, file, generation, session) VALUES (?, ?, ?, ?)",
            [*key, self.entry.session],
        )
        run("UPDATE threads SET latest = 0 WHERE branch = ? AND file = ? AND generation < ?", key)
        self.thread, sha256, open_calls, *reached = run(
            "SELECT id, sha256, open_calls, segments, offset, line FROM threads "
            "WHERE branch = ? AND file = ? AND generation = ?",
            key,
        ).fetchone()
        if sha256 == state["sha256"]:
            return
        self.open_calls = json.loads(open_calls)
        if name.startswith(_SPILLS):
            self._index_spill(name, snapshot.read(file))
        else:
            reached = self._index_transcript(ArchivedThread(snapshot, name), file, *reached)
        run(
            "UPDATE threads SET (snapshot, sha256, open_calls, segments, offset, line) = "
            "(?, ?, ?, ?, ?, ?) WHERE id = ?",
            [snapshot.id, state["sha256"], json.dumps(self.open_calls), *reached, self.thread],
        )

    def _index_transcript(
        self, thread: ArchivedThread, file: StoredFile, segments: int, offset: int, line: int
    ) -> list[int]:
        """Goes on from that many closed segments and that place, and returns the next."""
        transcript = thread.open(file)
        closed = [p for p in transcript.boundaries if p.offset < file.state["settled"]]
        for index in range(segments, len(closed)):
            found = removal.at_boundary(transcript, index)
            self._add_all(found.segment)
            gone = (_identity(record, part) for record in found.removed for part in ("", "words"))
            self.database.executemany(
                "UPDATE messages SET removed = 1 WHERE id = ?",
                [[self.known[identity]] for identity in gone if identity in self.known],
            )
        offset, line = max([(offset, line), *((p.offset, p.line) for p in closed)])
        starts = [(offset, line), *(start for start in transcript.starts if start[0] > offset)]
        reader = Reader()
        for (start, first), (end, _) in pairwise([*starts, (transcript.size, 0)]):
            self._add_all(transcript.own(reader.read(transcript.read(start, end), first)))
        return [len(closed), *starts[-1]]

    def _add_all(self, records: list[Record]) -> None:
        for record in records:
            self.open_calls.update((call.id, call.tool) for call in record.calls)
            answered = [self.open_calls.pop(result.call, "") for result in record.results]
            if reading.is_conversation(record):
                self._add_record(record, [*(call.tool for call in record.calls), *answered, ""][0])

    def _add_record(self, record: Record, tool: str) -> None:
        line, time = record.line, times.normal(record.time) or ""
        own = "\n".join(words.text for words in record.words if words.route != "plan")
        if own:
            self._add(_Message(_identity(record, "words"), line, time, "user"), own)
        if own and record.kind == "user":
            return
        identity, kind = _identity(record, ""), "system" if record.kind == "user" else record.kind
        self._add(_Message(identity, line, time, kind, tool), record.text)
        if record.results and (spill := _SPILL_PATH.search(record.text, 0, 1000)):
            self.database.execute(
                "INSERT OR IGNORE INTO spills VALUES (?, ?, ?)",
                [self.branch, _SPILLS + spill[1], self.known[identity]],
            )

    def _index_spill(self, name: str, chunks: Iterable[bytes]) -> None:
        for first, piece in _pieces(chunks):
            if b"\0" not in piece:
                text = piece.decode(errors="replace")
                identity = _number(f"{name}\0{text}")
                self._add(_Message(identity, 0, self.entry.active, "tool_result", "", first), text)

    def _add(self, message: _Message, text: str) -> None:
        if message.identity in self.known:
            return
        self.known[message.identity] = self.last = self.last + 1
        own = text if message.kind == "user" else None
        data = b"" if own else text.encode()
        self.database.execute(
            "INSERT INTO messages (id, thread, identity, line, time, kind, tool, file_line, "
            "removed, start, length, own_words) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)",
            [self.last, self.thread, *message, len(self.block), len(data), own],
        )
        indexable = tokens.indexable(text) + (f" {OWN_WORDS}" if own else "")
        self.database.execute(
            "INSERT INTO tokens (rowid, text) VALUES (?, ?)", [self.last, indexable]
        )
        self.block += data
        self.newest = max(self.newest, message.time)
        if len(self.block) >= _BLOCK_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self.last >= self.first:
            run = self.database.execute
            block = [self.first, self.last, self.branch, self.newest]
            run("INSERT INTO blocks VALUES (?, ?, ?, ?)", block)
            compressed = compression.compress(self.block, _LEVEL)
            run("INSERT INTO texts VALUES (?, ?)", [self.first, compressed])
            self.block, self.first, self.newest = bytearray(), self.last + 1, ""


def _main_first(item: tuple[tuple[str, int], object]) -> tuple[bool, tuple[str, int]]:
    return item[0][0] != MAIN, item[0]


def _identity(record: Record, part: str) -> int:
    """A record is the same message wherever it is written again, even after it was trimmed."""
    return _number(f"{record.uuid or (record.time, record.text)} {part}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())


def _pieces(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Runs of lines, each with the number of its first."""
    piece: list[bytes] = []
    size, first = 0, 1
    for line in lines.split(chunks):
        piece.append(line or b"")
        size += len(piece[-1]) + 1
        if size >= _BLOCK_BYTES:
            yield first, b"\n".join(piece)
            piece, size, first = [], 0, first + len(piece)
    if piece:
        yield first, b"\n".join(piece)
