"""Cutting a file's new bytes into frames, after the stored frames that are still true."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from ccarchive.store import compression, frames
from ccarchive.store.frames import Frame
from ccarchive.store.model import BLOB, RawObject
from ccarchive.store.repository import Repository

_LONG_BACKLOG = 24 * 1024 * 1024
_IN_FLIGHT = 2


class Framer:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.frames: list[Frame] = []
        self.offset = self.newlines = 0
        self.digest = hashlib.sha256()
        self._compress: Callable[[bytes], bytes] = compression.compress
        self._pending: list[bytes] = []
        self._start = 0
        self._groups: set[str] = set()
        self._offers: dict[int, Frame] = {}  # by their ends
        self._submit: Callable[[bytes], Callable[[], RawObject]] | None = None
        self._in_flight: deque[tuple[int, Callable[[], RawObject]]] = deque()

    def resume(self, readings: Sequence[BinaryIO], tree: str, limit: int) -> bool:
        """Go on from the last line end, up to `limit`, before which the file is as it was stored.

        Returns whether all of the stored bytes are unchanged.
        """
        old = frames.load(self.repository, tree)
        matched = reused = 0
        for frame, data, digest in frames.matching(readings, old):
            matched += 1
            if frame.end <= limit and data.endswith(b"\n"):
                reused, self.digest = matched, digest.copy()
                self.offset, self.newlines = frame.end, frame.newlines
        self.frames, self._start = old[:reused], self.offset
        self._groups = frames.subtrees(self.frames)
        return matched == len(old)

    def offer(self, stored: Iterable[Frame]) -> None:
        """Frames of another machine's line, to be taken wherever they hold the same bytes."""
        self._offers.update({frame.end: frame for frame in stored})

    @contextmanager
    def expecting(self, backlog: int) -> Iterator[None]:
        """A long backlog is compressed quickly, and on another core."""
        if backlog < _LONG_BACKLOG:
            yield
            return
        from concurrent.futures import ThreadPoolExecutor  # late: 5 ms, and seldom needed

        self._compress = compression.compress_quickly
        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            self._submit = lambda data: pool.submit(self._blob, data).result
            yield

    def add(self, piece: bytes) -> None:
        """`piece` is a line, or at most MAX_BYTES of one."""
        if self.offset + len(piece) - self._start > frames.MAX_BYTES:
            self.cut()
        self._pending.append(piece)
        self.offset += len(piece)
        if piece.endswith(b"\n"):
            self.newlines += 1
        if self.offset in self._offers:
            self.cut()

    def cut(self) -> None:
        if not self._pending:
            return
        data = b"".join(self._pending)
        self._pending.clear()
        self.digest.update(data)
        frame = Frame(self._start, self.offset, self.newlines, frames.check_of(self.digest), "")
        self._start = self.offset
        offered = self._offers.get(frame.end)
        if (
            offered
            and offered[:-1] == frame[:-1]
            and self.repository.objects.is_sound(offered.blob)
        ):
            self.frames.append(offered)
        elif self._submit:
            self._await(_IN_FLIGHT - 1)
            self._in_flight.append((len(self.frames), self._submit(data)))
            self.frames.append(frame)
        else:
            self.frames.append(frame._replace(blob=self.repository.objects.write(self._blob(data))))

    def trees(self, counts: Sequence[int]) -> list[str]:
        """Store the file as it was after each of these numbers of frames."""
        self._await(0)
        return frames.put_trees(self.repository, self.frames, counts, self._groups)

    def _blob(self, data: bytes) -> RawObject:
        return RawObject(BLOB, self._compress(data))

    def _await(self, allowed: int) -> None:
        while len(self._in_flight) > allowed:
            number, result = self._in_flight.popleft()
            blob = self.repository.objects.write(result())
            self.frames[number] = self.frames[number]._replace(blob=blob)
