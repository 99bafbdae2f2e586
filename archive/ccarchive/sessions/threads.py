"""A thread is one transcript, main or subagent, with its compactions: archived, or a plain file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property, partial

from ccarchive.base import system
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.claude import folders
from ccarchive.store import frames, snapshots
from ccarchive.store.manifest import MAIN, CompactionState, agent_of
from ccarchive.store.snapshots import StoredFile, StoredSnapshot
from ccarchive.transcript.outline import Outline, Position, find_boundaries
from ccarchive.transcript.segments import Segments


class Thread:
    session: str
    agent: str | None
    title: str
    active: str | None
    compactions: list[CompactionState]

    def transcript(self, compaction: CompactionState | None = None) -> Segments:
        """The newest bytes, or the fullest that agree with a compaction's own snapshots."""
        raise NotImplementedError

    def compaction(self, number: int | None) -> CompactionState:
        found = [c for c in self.compactions if number in (None, c["number"])]
        if not found:
            total = len(self.compactions)
            has = f"compactions 1 to {total}" if total > 1 else "one" if total else "none"
            raise NotFoundError(
                f"Session {self.session} has no compaction {number or ''}: it has {has}. "
                "`ccarchive log SESSION` lists them."
            )
        return found[-1]


class ArchivedThread(Thread):
    def __init__(self, tip: StoredSnapshot, file: str = MAIN) -> None:
        self.tip, self.file = tip, file
        self.session, self.agent, self.title = tip.branch.key, agent_of(file), tip.manifest["title"]
        self.active = tip.manifest["active"]
        self.compactions = [c for c in tip.compactions if c["file"] == file]
        self._transcripts: dict[int | None, Segments] = {}

    def snapshots(self) -> Iterator[StoredSnapshot]:
        """Newest first."""
        return snapshots.history(self.tip.repository, self.tip.branch, self.tip.id)

    def pair_half(self, number: int, event: str) -> StoredSnapshot | None:
        subject = f"{event} {number} ".encode()
        halves = (s for s in self.snapshots() if s.commit.message.startswith(subject))
        return next((s for s in halves if s.manifest["file"] == self.file), None)

    def transcript(self, compaction: CompactionState | None = None) -> Segments:
        generation = compaction["generation"] if compaction else None
        if generation not in self._transcripts:
            versions = (snapshot.file(self.file) for snapshot in self.snapshots())
            file = next(
                (f for f in versions if f and generation in (None, f.state["generation"])), None
            )
            if file is None:
                raise NotFoundError(f"That part of session {self.session} has been forgotten.")
            self._transcripts[generation] = self.open(file)
        return self._transcripts[generation]

    def open(self, file: StoredFile) -> Segments:
        listed = frames.load(self.tip.repository, file.tree)
        starts = [(0, 1)]
        for frame in listed:
            if frame.newlines >= starts[-1][1] and frame.end < file.state["bytes"]:
                starts.append((frame.end, frame.newlines + 1))
        return Segments(
            partial(frames.read_range, self.tip.repository, listed),
            file.state["bytes"],
            list(map(Position._make, file.state["boundaries"])),
            self.agent is not None or self.session.startswith("agent-"),
            starts,
        )


class FileThread(Thread):
    def __init__(self, path: str) -> None:
        self.path, self.session, self.agent = path, folders.session_of(path), None
        self._outline = Outline(self.session.startswith("agent-"))
        with system.open_regular(path) as file:
            _require_lines(path, file.readline(1 << 20))
            file.seek(0)
            self._found = list(find_boundaries(file.readline, self._outline))
            self._size = file.tell()
        if not self._found and not folders.beginning(path).first_uuid:
            raise BadInputError(
                f"{path} holds no Claude Code messages. A transcript is UTF-8 text with a JSON "
                "record on each line; `ccarchive log --all` lists the archived ones."
            )
        self.title, self.active = self._outline.title, self._outline.last_time
        self.compactions = [
            CompactionState(
                file=MAIN,
                number=number,
                uuid=boundary.uuid,
                time=boundary.time or "",
                trigger=boundary.trigger,
                tokens_before=boundary.tokens_before,
                tokens_after=boundary.tokens_after,
                generation=0,
                paired=True,
            )
            for number, (_, boundary) in enumerate(self._found, 1)
        ]

    def transcript(self, compaction: CompactionState | None = None) -> Segments:
        return self._transcript

    def siblings_with(self, uuid: str) -> Iterator[FileThread]:
        """Transcripts in the same folder that mention a record."""
        import mmap

        for entry in system.listing(os.path.dirname(os.path.abspath(self.path))):
            if entry.name.endswith(".jsonl") and folders.session_of(entry.name) != self.session:
                try:
                    with (
                        system.open_regular(entry.path) as file,
                        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
                    ):
                        mentions = content.find(uuid.encode()) >= 0
                    if mentions:
                        yield FileThread(entry.path)
                except (OSError, ValueError, BadInputError):
                    continue

    @cached_property
    def _transcript(self) -> Segments:
        positions = [position for position, _ in self._found]
        starts = sorted({(0, 1), *((position.offset, position.line) for position in positions)})
        return Segments(self._read, self._size, positions, self._outline.subagent, starts)

    def _read(self, start: int, end: int) -> Iterator[bytes]:
        with system.open_regular(self.path) as file:
            file.seek(start)
            while start < end and (chunk := file.read(min(end - start, 1 << 20))):
                start += len(chunk)
                yield chunk


def _require_lines(path: str, first_line: bytes) -> None:
    if first_line.strip() == b"[" or first_line.startswith(b"[{"):
        raise BadInputError(
            f"{path} is a JSON array, and a transcript has a record on each line. "
            "`jq -c '.[]'` converts it."
        )
    if b"}\r{" in first_line:
        raise BadInputError(f"{path} ends its lines with CR. Convert them to LF, then try again.")
