"""A file that reads as if a mask had been applied to each of its lines."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BLOCK = 256 * 1024


class MaskedFile(io.BufferedReader):
    """Closing it leaves `raw_file` open."""

    def __init__(self, raw_file: BinaryIO, mask: Callable[[bytes], bytes]) -> None:
        self.raw_file = raw_file
        self._blocks = _Blocks(raw_file, mask)
        super().__init__(self._blocks, _BLOCK)

    def masked_before(self, offset: int) -> bool:
        """Whether a mask lies before `offset`, in the part that has been read."""
        return self._blocks.first_masked < offset


class _Blocks(io.RawIOBase):
    """Holds one block of whole lines at a time, so that no text is cut in two."""

    def __init__(self, file: BinaryIO, mask: Callable[[bytes], bytes]) -> None:
        self._file, self._mask = file, mask
        self._position = file.tell()
        self._start, self._block = 0, b""
        self.first_masked = float("inf")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_CUR:
            offset += self._position
        elif whence == os.SEEK_END:
            offset += self._file.seek(0, os.SEEK_END)
        self._position = offset
        return offset

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        if not 0 <= self._position - self._start < len(self._block):
            self._load()
        target = memoryview(buffer)
        first = self._position - self._start
        piece = self._block[first : first + len(target)]
        target[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _load(self) -> None:
        self._start = self._line_start()
        self._file.seek(self._start)
        plain = self._file.read(self._position - self._start + _BLOCK)
        if not plain.endswith(b"\n"):
            plain += self._file.readline()
        self._block = self._mask(plain)
        if self._start < self.first_masked and self._block != plain:
            pairs = enumerate(zip(plain, self._block, strict=True), self._start)
            self.first_masked = next(offset for offset, (old, new) in pairs if old != new)

    def _line_start(self) -> int:
        end = self._position
        while end > 0:
            start = max(end - 4096, 0)
            self._file.seek(start)
            newline = self._file.read(end - start).rfind(b"\n")
            if newline >= 0:
                return start + newline + 1
            end = start
        return 0
