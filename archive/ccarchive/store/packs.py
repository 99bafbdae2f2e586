"""Reading a git pack. No file stays open, so another process may replace a pack at any time."""

from __future__ import annotations

import io
import os
import struct
import zlib
from functools import cached_property

from ccarchive.base import system
from ccarchive.store.model import TYPE_NUMBERS, RawObject

INDEX_SIGNATURE = b"\xfftOc\0\0\0\2"
OFFSET_DELTA, ID_DELTA = 6, 7
ID_BYTES = 20
_KINDS = {number: kind for kind, number in TYPE_NUMBERS.items()}
_IDS_START = len(INDEX_SIGNATURE) + 256 * 4
_LARGE_OFFSET = 1 << 31
_FEW_BUCKETS = 8
_FIRST_READ = 2048
_LONGEST_CHAIN = 4096  # git's own limit
UNREADABLE = (ValueError, LookupError, OverflowError, struct.error, zlib.error)


class Pack:
    """Methods raise FileNotFoundError once the pack is gone, and UNREADABLE at damage."""

    def __init__(self, stem: str) -> None:
        self.stem, self.path, self.index_path = stem, f"{stem}.pack", f"{stem}.idx"
        self._buckets: dict[int, tuple[bytes, bytes]] = {}
        self._whole_index = b""

    def size(self) -> int:
        return os.path.getsize(self.path)

    def count(self) -> int:
        return self._counts[-1]

    def oids(self) -> list[str]:
        return self._index_bytes(_IDS_START, self.count() * ID_BYTES).hex(" ", ID_BYTES).split()

    def oids_starting(self, byte: int) -> list[str]:
        return self._bucket(byte)[0].hex(" ", ID_BYTES).split()

    def offset(self, oid: str) -> int | None:
        wanted = bytes.fromhex(oid)
        ids, offsets = self._bucket(wanted[0])
        position = ids.find(wanted)
        if position < 0:
            return None
        return self._full_offset(struct.unpack_from(">I", offsets, position // ID_BYTES * 4)[0])

    def table(self) -> list[tuple[int, str, int]]:
        """Each entry's offset, id and checksum, in the pack's order."""
        count = self.count()
        numbers = self._index_bytes(_IDS_START + count * ID_BYTES, count * 8)
        checksums = struct.unpack_from(f">{count}I", numbers)
        offsets = map(self._full_offset, struct.unpack_from(f">{count}I", numbers, count * 4))
        return sorted(zip(offsets, self.oids(), checksums, strict=True))

    def read(self, offset: int) -> RawObject:
        deltas = []
        with system.open_raw(self.path) as file:
            number, data, base = _entry(file, offset)
            while base is not None:
                deltas.append(data)
                if isinstance(base, str):
                    base = self.offset(base)
                if base is None or len(deltas) > _LONGEST_CHAIN:
                    raise ValueError("a delta has no base")
                number, data, base = _entry(file, base)
        for delta in reversed(deltas):
            data = _apply(delta, data)
        return RawObject(_KINDS[number], data)

    @cached_property
    def _counts(self) -> tuple[int, ...]:
        """For each first byte of an id, how many ids begin with a lower one; then the total."""
        head = self._index_bytes(0, _IDS_START)
        ends = struct.unpack_from(">256I", head, len(INDEX_SIGNATURE))
        if not head.startswith(INDEX_SIGNATURE) or max(ends) > os.path.getsize(self.index_path):
            raise ValueError("no pack index")
        return (0, *ends)

    def _bucket(self, byte: int) -> tuple[bytes, bytes]:
        """The ids that begin with this byte, and their offsets."""
        if byte not in self._buckets:
            first, end = self._counts[byte : byte + 2]
            offsets_start = _IDS_START + self.count() * (ID_BYTES + 4)
            self._buckets[byte] = (
                self._index_bytes(_IDS_START + first * ID_BYTES, (end - first) * ID_BYTES),
                self._index_bytes(offsets_start + first * 4, (end - first) * 4),
            )
        return self._buckets[byte]

    def _full_offset(self, offset: int) -> int:
        if offset < _LARGE_OFFSET:
            return offset
        table = _IDS_START + self.count() * (ID_BYTES + 8)
        return int.from_bytes(self._index_bytes(table + (offset - _LARGE_OFFSET) * 8, 8))

    def _index_bytes(self, start: int, length: int) -> bytes:
        """A hook reads a few pieces of the index, and a longer job all of it."""
        if not self._whole_index:
            with system.open_raw(self.index_path) as file:
                if len(self._buckets) < _FEW_BUCKETS:
                    file.seek(start)
                    return file.read(max(length, 0))
                self._whole_index = file.read()
        return self._whole_index[start : start + length]


def stems(folder: str) -> list[str]:
    """The paths of a folder's packs, less their endings. A pack counts once it has its index."""
    names = {entry.name for entry in system.listing(folder)}
    indexed = [name[:-4] for name in names if name.startswith("pack-") and name.endswith(".idx")]
    return [os.path.join(folder, name) for name in sorted(indexed) if f"{name}.pack" in names]


def _entry(file: io.RawIOBase, offset: int) -> tuple[int, bytes, int | str | None]:
    """An entry's type and bytes, and if it is a delta, its base's offset or id."""
    if offset < 0:
        raise ValueError("an entry lies outside the pack")
    file.seek(offset)
    block = file.read(_FIRST_READ)
    number, size, position = block[0] >> 4 & 7, block[0] & 15, 1
    if block[0] & 128:
        upper, position = read_number(block, 1)
        size |= upper << 4
    base: int | str | None = None
    if number == OFFSET_DELTA:
        distance, position = read_distance(block, position)
        base = offset - distance
    elif number == ID_DELTA:
        base, position = block[position : position + ID_BYTES].hex(), position + ID_BYTES
    inflater = zlib.decompressobj()
    parts = [inflater.decompress(block[position:])]
    while not inflater.eof:
        block = file.read(min(size + _FIRST_READ, 1 << 20))
        if not block:
            raise ValueError("the pack is cut short")
        parts.append(inflater.decompress(block))
    return number, b"".join(parts), base


def read_number(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[position] & 127) << shift
        position, shift = position + 1, shift + 7
        if not data[position - 1] & 128:
            return value, position


def read_distance(data: bytes, position: int) -> tuple[int, int]:
    value = data[position] & 127
    while data[position] & 128:
        position += 1
        value = (value + 1) << 7 | data[position] & 127
    return value, position + 1


def _apply(delta: bytes, base: bytes) -> bytes:
    """A delta is two sizes, then orders to copy from the base or to insert."""
    _, position = read_number(delta, 0)
    _, position = read_number(delta, position)
    parts = []
    while position < len(delta):
        order, position = delta[position], position + 1
        if order < 128:
            parts.append(delta[position : position + order])
            position += order
            continue
        fields = 0
        for place in range(7):
            if order >> place & 1:
                fields |= delta[position] << 8 * place
                position += 1
        start, length = fields & 0xFFFFFFFF, fields >> 32 or 0x10000
        parts.append(base[start : start + length])
    return b"".join(parts)
