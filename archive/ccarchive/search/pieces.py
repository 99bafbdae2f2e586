"""Reading one piece of a session into messages and their tokens. Workers run this side by side."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.diff import removal
from ccarchive.search import tokens
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import snapshots
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.transcript import lines, reading
from ccarchive.transcript.records import Reader, Record

SPILLS = "tool-results/"
_SPILL_PIECE_BYTES = 256 * 1024


class Piece(NamedTuple):
    """A spilled file, a segment that a compaction has closed, or else a range of bytes."""

    home: str
    branch: Branch
    snapshot: str
    file: str
    segment: int | None = None
    start: int = 0
    end: int = 0
    line: int = 1


class Message(NamedTuple):
    identity: int
    line: int
    time: str
    kind: str
    text: str
    tokens: str
    call: str = ""  # the tool call that it makes or answers
    spilled: str = ""
    file_line: int = 0


class Prepared(NamedTuple):
    messages: list[Message]
    tools: dict[str, str]  # by call
    answered: list[str]
    removed: list[int]
    damage: str = ""


def prepare(piece: Piece) -> Prepared:
    try:
        if piece.file.startswith(SPILLS):
            return Prepared(list(_spilled(piece)), {}, [], [])
        return _of_transcript(piece)
    except DamagedError as error:
        return Prepared([], {}, [], [], error.cause)


def close() -> None:
    _snapshot.cache_clear()
    _thread.cache_clear()


def _of_transcript(piece: Piece) -> Prepared:
    transcript = _thread(piece.home, piece.branch, piece.snapshot, piece.file).transcript()
    if piece.segment is not None:
        found = removal.at_boundary(transcript, piece.segment)
        records, removed = found.segment, found.removed
    else:
        records = transcript.own(Reader().read(transcript.read(piece.start, piece.end), piece.line))
        removed = []
        if any(record.clears for record in records):
            removed = removal.current(transcript).removed
    return Prepared(
        messages=[message for record in records for message in _messages(record)],
        tools={call.id: call.tool for record in records for call in record.calls},
        answered=[result.call for record in records for result in record.results],
        removed=list(_identities(removed)),
    )


def _identities(records: Iterable[Record]) -> Iterator[int]:
    for record in records:
        yield _identity(record, "")
        if record.said:
            yield _identity(record, "words")


def _messages(record: Record) -> Iterator[Message]:
    if not reading.is_conversation(record):
        return
    line, time = record.line, times.normal(record.time) or ""
    kind, text = record.kind, record.text
    if own := "\n".join(words.text for words in record.said):
        yield Message(
            _identity(record, "words"), line, time, "user", own, tokens.indexable(own, True)
        )
    if kind == "user":
        kind = "system"  # pasted, or a subagent's briefing: not the user's own words
        if own:
            text = record.pasted
    call = spilled = ""
    if record.calls:
        call = record.calls[0].id
    elif record.results:
        call, spilled = record.results[0].call, record.results[0].spilled
    if text:
        yield Message(
            _identity(record, ""), line, time, kind, text, tokens.indexable(text), call, spilled
        )


def _spilled(piece: Piece) -> Iterator[Message]:
    snapshot = _snapshot(piece.home, piece.branch, piece.snapshot)
    time = snapshot.manifest["active"]
    for first, run in _runs_of_lines(snapshot.read(snapshot.side_files[piece.file])):
        if b"\0" not in run:
            text = run.decode(errors="replace")
            identity = _number(f"{piece.file}\0{text}")
            yield Message(
                identity, 0, time, "tool_result", text, tokens.indexable(text), file_line=first
            )


def _runs_of_lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its first line."""
    run: list[bytes] = []
    size, first = 0, 1
    for line in lines.split(chunks):
        run.append(line or b"")
        size += len(run[-1]) + 1
        if size >= _SPILL_PIECE_BYTES:
            yield first, b"\n".join(run)
            run, size, first = [], 0, first + len(run)
    if run:
        yield first, b"\n".join(run)


@lru_cache(maxsize=1)
def _snapshot(home: str, branch: Branch, commit: str) -> StoredSnapshot:
    return next(snapshots.history(Repository(Home(home)), branch, commit))


@lru_cache(maxsize=1)
def _thread(home: str, branch: Branch, commit: str, file: str) -> ArchivedThread:
    return ArchivedThread(_snapshot(home, branch, commit), file)


def _identity(record: Record, part: str) -> int:
    """A record is the same message wherever it is written again, even after it was trimmed."""
    return _number(f"{record.copied_from or record.uuid or (record.time, record.text)} {part}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())
