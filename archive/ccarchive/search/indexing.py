"""Adding to the index whatever a session has gained since it was last indexed."""

from __future__ import annotations

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Iterator

from ccarchive import reading, times
from ccarchive.catalog import Entry
from ccarchive.loss import removal
from ccarchive.search import tokens
from ccarchive.search.database import OWN_WORDS
from ccarchive.store import compression, snapshots
from ccarchive.store.manifest import MAIN, agent_of
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import Snapshot, StoredFile
from ccarchive.threads import ArchivedThread
from ccarchive.transcript import lines
from ccarchive.transcript.records import Reader, Record

_BLOCK_BYTES = 256 * 1024
_LEVEL = 5


class SessionIndexer:
    def __init__(self, database: sqlite3.Connection, repository: Repository, entry: Entry) -> None:
        self.database, self.repository, self.entry = database, repository, entry
        self.branch = entry.branch.name
        self.block = bytearray()
        self.block_id = database.execute("SELECT ifnull(max(id), 0) + 1 FROM blocks").fetchone()[0]
        self.known: dict[int, int] = {}
        self.tools: dict[str, str] = {}
        self.spills: dict[str, tuple[int, str, str, bool]] = {}

    def run(self, indexed_tip: str | None) -> None:
        held = (
            "SELECT identity, m.id FROM threads t JOIN messages m ON thread = t.id WHERE branch = ?"
        )
        self.known = dict(self.database.execute(held, [self.branch]))
        versions: dict[tuple[str, int], tuple[Snapshot, StoredFile]] = {}
        last: tuple[object, ...] = ()
        for snapshot in snapshots.history(self.repository, self.entry.branch, self.entry.tip):
            if snapshot.id == indexed_tip:
                break
            shape = (snapshot.main.state["generation"], snapshot.entries.get("files.json"))
            for name, file in snapshot.files.items() if shape != last else []:
                versions.setdefault((name, file.state["generation"]), (snapshot, file))
            last = shape
        # Transcripts come before the files that they spill into, and older versions first.
        for (name, _), (snapshot, file) in sorted(
            versions.items(), key=lambda v: (v[0][0] != MAIN, v[0])
        ):
            if name == MAIN or agent_of(name) or name.startswith("tool-results/"):
                self._index_file(snapshot, name, file)
        self._flush()
        self.database.execute("REPLACE INTO branches VALUES (?, ?)", [self.branch, self.entry.tip])

    def _index_file(self, snapshot: Snapshot, name: str, file: StoredFile) -> None:
        state, run = file.state, self.database.execute
        key = [self.branch, name, state["generation"]]
        run(
            "INSERT OR IGNORE INTO threads VALUES (NULL, ?1, ?4, ?2, ?3, '', 1, 0, 0, 1, '')",
            [*key, self.entry.session],
        )
        run("UPDATE threads SET latest = 0 WHERE branch = ? AND file = ? AND generation < ?", key)
        thread, segments, offset, line, sha256 = run(
            "SELECT id, segments, offset, line, "
            "sha256 FROM threads WHERE branch = ? AND file = ? AND generation = ?",
            key,
        ).fetchone()
        if sha256 == state["sha256"]:
            return
        if name.startswith("tool-results/"):
            self._index_spill(thread, name, snapshot.read(file))
        else:
            transcript = ArchivedThread(snapshot, name).open(file)
            closed = [p for p in transcript.boundaries if p.offset < state["settled"]]
            for index in range(segments, len(closed)):
                found = removal.at_boundary(transcript, index)
                self._add_all(thread, found.segment, set(found.removed))
                gone = [
                    [self.known.get(_identity(r, part))]
                    for r in found.removed
                    for part in ("", "words")
                ]
                self.database.executemany("UPDATE messages SET removed = 1 WHERE id = ?", gone)
            segments = len(closed)
            offset, line = max([(offset, line), *((p.offset, p.line) for p in closed)])
            reader = Reader()
            starts = [(offset, line), *(start for start in transcript.starts if start[0] > offset)]
            for (start, first), end in zip(
                starts, [*(s[0] for s in starts[1:]), transcript.size], strict=True
            ):
                self._add_all(thread, reader.read(transcript.read(start, end), first), set())
            offset, line = starts[-1]
        run(
            "UPDATE threads SET snapshot = ?, segments = ?, offset = ?, line = ?, "
            "sha256 = ? WHERE id = ?",
            [snapshot.id, segments, offset, line, state["sha256"], thread],
        )

    def _add_all(self, thread: int, records: list[Record], removed: set[Record]) -> None:
        for record in filter(reading.is_conversation, records):
            self.tools.update((call.id, call.tool) for call in record.calls)
            used = [call.tool for call in record.calls] + [
                self.tools.get(r.call, "") for r in record.results
            ]
            tool, time = used[0] if used else "", times.normal(record.time) or ""
            own = "\n".join(words.text for words in record.words if words.route != "plan")
            if own:
                self._add(thread, _identity(record, "words"), record.line, time, "user", "", own)
            if not (own and record.kind == "user"):
                kind = "system" if record.kind == "user" else record.kind
                self._add(thread, _identity(record, ""), record.line, time, kind, tool, record.text)
            if spill := record.results and re.search(
                r"tool-results[/\\]([\w.-]+)", record.text[:1000]
            ):
                self.spills[f"tool-results/{spill[1]}"] = (
                    record.line,
                    time,
                    tool,
                    record in removed,
                )

    def _index_spill(self, thread: int, name: str, chunks: Iterable[bytes]) -> None:
        line, time, tool, removed = self.spills.get(name, (0, self.entry.active, "", False))
        for piece in _pieces(chunks):
            if b"\0" not in piece:
                text = piece.decode(errors="replace")
                self._add(
                    thread,
                    _number(f"{name}\0{text}"),
                    line,
                    time,
                    "tool_result",
                    tool,
                    text,
                    removed,
                )

    def _add(
        self,
        thread: int,
        identity: int,
        line: int,
        time: str,
        kind: str,
        tool: str,
        text: str,
        removed: bool = False,
    ) -> None:
        if identity in self.known:
            return
        data = text.encode()
        row = [
            thread,
            identity,
            line,
            time,
            kind,
            tool,
            removed,
            self.block_id,
            len(self.block),
            len(data),
        ]
        added = self.database.execute("INSERT INTO messages VALUES (NULL,?,?,?,?,?,?,?,?,?,?)", row)
        self.known[identity] = added.lastrowid or 0
        indexable = tokens.indexable(text) + (f" {OWN_WORDS}" if kind == "user" else "")
        self.database.execute(
            "INSERT INTO tokens (rowid, text) VALUES (?, ?)", [added.lastrowid, indexable]
        )
        self.block += data
        if len(self.block) >= _BLOCK_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self.block:
            compressed = compression.compress(self.block, _LEVEL)
            self.database.execute("INSERT INTO blocks VALUES (?, ?)", [self.block_id, compressed])
            self.block_id, self.block = self.block_id + 1, bytearray()


def _identity(record: Record, part: str) -> int:
    """A record is the same message wherever it is written again, even after it was trimmed."""
    return _number(f"{record.uuid or (record.time, record.text)} {part}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    piece: list[bytes] = []
    size = 0
    for line in lines.split(chunks):
        piece.append(line or b"")
        size += len(piece[-1]) + 1
        if size >= _BLOCK_BYTES:
            yield b"\n".join(piece)
            piece, size = [], 0
    if piece:
        yield b"\n".join(piece)
