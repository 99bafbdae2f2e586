"""Where a transcript's bytes come from: a branch of the archive, or a plain file.

This is the working half of the library's `Transcript`, for the code that needs the stored form.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.claude import folders
from ccarchive.sessions import continuation
from ccarchive.store import frames, snapshots
from ccarchive.store.manifest import MAIN, CompactionState, agent_of
from ccarchive.store.snapshots import StoredFile, StoredSnapshot
from ccarchive.transcript import reading
from ccarchive.transcript.outline import Outline, Position, find_boundaries
from ccarchive.transcript.segments import Segments


class History(NamedTuple):
    """One version of a file, joined to the earlier versions that it goes on from."""

    segments: Segments
    first_generation: int = 0
    joined: bool = False
    gap: bool = False  # some records before a joint were never archived


class Thread:
    session: str
    agent: str | None
    title: str
    active: str | None
    compactions: list[CompactionState]

    def history(self, compaction: CompactionState | None = None) -> History:
        """The newest bytes, or the fullest that agree with a compaction's own snapshots."""
        raise NotImplementedError

    def transcript(self, compaction: CompactionState | None = None) -> Segments:
        return self.history(compaction).segments

    def side_files(self) -> list[str]:
        raise NotImplementedError

    def side_file(self, name: str) -> bytes:
        raise NotImplementedError

    def moment(self, typed: str, end: bool = False) -> str:
        """What a typed time means here: a bare 14:05 is on the latest day with messages near it."""
        return reading.moment_of(self.transcript(), typed, self.active, end)

    def compactions_before(self, compaction: CompactionState | None) -> list[CompactionState]:
        """Of the same conversation only: another one may have had this session's id before."""
        earlier = self.compactions
        if compaction:
            earlier = earlier[: compaction["number"] - 1]
        first = self.history(compaction).first_generation
        return [found for found in earlier if found["generation"] >= first]

    def compaction(self, number: int | None) -> CompactionState:
        """By default, the latest."""
        found = [c for c in self.compactions if number in (None, c["number"])]
        if not found:
            total = len(self.compactions)
            has = {0: "none", 1: "one"}.get(total, f"compactions 1 to {total}")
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
        self._histories: dict[str, History] = {}
        self._generations: dict[int, StoredFile] = {}
        self._older = snapshots.readable_history(tip.repository, tip.branch, tip.id)

    def snapshots(self) -> Iterator[StoredSnapshot]:
        """Newest first."""
        return snapshots.history(self.tip.repository, self.tip.branch, self.tip.id)

    @property
    def stored(self) -> StoredFile:
        return self.tip.file(self.file) or self.tip.main

    def read(self) -> Iterator[bytes]:
        """A pipe cannot take bytes back, so damage is looked for before the first is given."""
        for frame in frames.load(self.tip.repository, self.stored.tree):
            frames.stored(self.tip.repository, frame)
        return self.tip.read(self.stored)

    def read_with_history(self) -> Iterator[bytes]:
        """The bytes that line numbers refer to: of a file that was cut, the earlier ones too."""
        if not self.history().joined:
            return self.read()
        whole = self.transcript()
        for _ in whole.read(0, whole.size):
            pass
        return iter(whole.read(0, whole.size))

    def side_files(self) -> list[str]:
        return list(self.tip.side_files)

    def side_file(self, name: str) -> bytes:
        return b"".join(self.tip.read(self.tip.side_files[name]))

    def newest(self) -> ArchivedThread:
        """The same file as of the latest snapshot on its branch."""
        readable = snapshots.readable_history(self.tip.repository, self.tip.branch)
        return ArchivedThread(next(readable, self.tip), self.file)

    def pair_half(self, number: int, event: str) -> StoredSnapshot | None:
        subject = f"{event} {number} "
        halves = (s for s in self.snapshots() if s.commit.subject.startswith(subject))
        return next((s for s in halves if s.manifest["file"] == self.file), None)

    def history(self, compaction: CompactionState | None = None) -> History:
        if compaction:
            file = self._fullest(compaction["generation"])
        else:
            file = self.tip.file(self.file)
        if file is None:
            raise NotFoundError(f"That part of session {self.session} has been forgotten.")
        return self._history_of(file)

    def earlier_conversations(self) -> dict[int, Segments]:
        """Those that had this session's id before it, each by its last generation."""
        found = {}
        history = self.history()
        while history.first_generation > 0:
            generation = history.first_generation - 1
            file = self._fullest(generation)
            if file is None:
                break
            history = self._history_of(file)
            found[generation] = history.segments
        return found

    def _history_of(self, file: StoredFile) -> History:
        if file.tree not in self._histories:
            self._histories[file.tree] = self._traced(file)
        return self._histories[file.tree]

    def _traced(self, file: StoredFile) -> History:
        own, first_generation = self._as_stored(file), file.state["generation"]
        for generation in reversed(range(file.state["generation"])):
            earlier = self._fullest(generation)
            if earlier is None:
                break
            opening = continuation.first_link(own)
            if opening.uuid and opening == continuation.first_link(self._as_stored(earlier)):
                first_generation = generation  # rewritten in place, not cut
                continue
            past = self._history_of(earlier)
            if seam := continuation.seam_between(past.segments, own):
                whole = continuation.joined(seam, own)
                return History(whole, past.first_generation, True, past.gap or seam.gap)
            break
        return History(own, first_generation)

    def _fullest(self, generation: int) -> StoredFile | None:
        """Within a generation a file only grows, so the newest snapshot of it has the most."""
        while generation not in self._generations:
            snapshot = next(self._older, None)
            if snapshot is None:
                return None
            if file := snapshot.file(self.file):
                self._generations.setdefault(file.state["generation"], file)
        return self._generations[generation]

    def _as_stored(self, file: StoredFile) -> Segments:
        listed = frames.load(self.tip.repository, file.tree)
        starts = [(0, 1)]
        for frame in listed:
            if frame.newlines >= starts[-1][1] and frame.end < file.state["bytes"]:
                starts.append((frame.end, frame.newlines + 1))
        return Segments(
            partial(frames.read_range, self.tip.repository, listed),
            file.state["bytes"],
            [Position(uuid, offset, line) for uuid, offset, line in file.state["boundaries"]],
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

    def history(self, compaction: CompactionState | None = None) -> History:
        return History(self._transcript)

    def side_files(self) -> list[str]:
        return sorted(self._side_paths)

    def side_file(self, name: str) -> bytes:
        with system.open_regular(self._side_paths[name], follow=False) as file:
            return file.read()

    def siblings_with(self, uuid: str) -> Iterator[FileThread]:
        """Transcripts in the same folder that mention a record."""
        for entry in system.listing(os.path.dirname(os.path.abspath(self.path))):
            if entry.name.endswith(".jsonl") and folders.session_of(entry.name) != self.session:
                try:
                    if _mentions(entry.path, uuid.encode()):
                        yield FileThread(entry.path)
                except (OSError, ValueError, BadInputError):
                    continue

    @cached_property
    def _side_paths(self) -> dict[str, str]:
        return folders.side_files(os.path.abspath(self.path), self._outline.plan_names)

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


def _mentions(path: str, word: bytes) -> bool:
    tail = b""
    with system.open_regular(path) as file:
        while block := file.read(1 << 20):
            if word in block or word in tail + block[: len(word)]:
                return True
            tail = block[-len(word) :]
    return False


def _require_lines(path: str, first_line: bytes) -> None:
    if first_line.strip() == b"[" or first_line.startswith(b"[{"):
        raise BadInputError(
            f"{path} is a JSON array, and a transcript has a record on each line. "
            "`jq -c '.[]'` converts it."
        )
    if b"}\r{" in first_line:
        raise BadInputError(f"{path} ends its lines with CR. Convert them to LF, then try again.")
