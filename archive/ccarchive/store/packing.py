"""Writing a git pack. It takes effect all at once, when its index is in place."""

from __future__ import annotations

import hashlib
import io
import os
import struct
import zlib
from functools import partial
from itertools import accumulate

from ccarchive.base import system
from ccarchive.store.model import TYPE_NUMBERS, RawObject
from ccarchive.store.packs import INDEX_SIGNATURE, Pack

# Forgetting one session copies the packs that hold it, so they stay small.
FULL_BYTES = 8 * 1024 * 1024
FULL_COUNT = 6000
_TINY = 100  # mostly hashes, which do not shrink
_SHORT = 2048
_STORED_BLOCK = 0xFFFF
_HEADER = struct.Struct(">4sII")


class PackWriter:
    def __init__(self, staging: str, folder: str) -> None:
        self.staging, self.folder = staging, folder
        os.makedirs(staging, 0o700, exist_ok=True)
        self._unfinished = Pack(os.path.join(staging, os.urandom(6).hex()))
        private = io.FileIO(self._unfinished.path, "x+", opener=partial(os.open, mode=0o600))
        self._file = io.BufferedRandom(private, 1 << 18)
        self._entries: dict[str, tuple[int, int]] = {}  # by id: offset and checksum
        self.size = self._file.write(bytes(_HEADER.size))

    def __contains__(self, oid: str) -> bool:
        return oid in self._entries

    @property
    def is_full(self) -> bool:
        return self.size >= FULL_BYTES or len(self._entries) >= FULL_COUNT

    def add(self, item: RawObject) -> None:
        if item.id not in self._entries:
            packed = entry(item)
            self.add_entry(item.id, packed, zlib.crc32(packed))

    def add_entry(self, oid: str, packed: bytes, checksum: int) -> None:
        self._file.write(packed)
        self._entries[oid] = (self.size, checksum)
        self.size += len(packed)

    def distance_to(self, oid: str) -> int:
        return self.size - self._entries[oid][0]

    def read(self, oid: str) -> RawObject:
        self._file.flush()
        return self._unfinished.read(self._entries[oid][0])

    def finish(self) -> str | None:
        """Returns the pack's stem, or None if it was empty."""
        try:
            if not self._entries:
                return None
            checksum = self._seal()
            pack = Pack(os.path.join(self.folder, f"pack-{checksum.hex()}"))
            os.makedirs(self.folder, 0o700, exist_ok=True)
            system.replace(self._unfinished.path, pack.path)
            system.write_file(pack.index_path, [self._index(checksum)], staging=self.staging)
            system.sync_folder(self.folder)
            return pack.stem
        finally:
            self.abandon()

    def abandon(self) -> None:
        try:
            self._file.close()
        finally:
            system.remove(self._unfinished.path)

    def _seal(self) -> bytes:
        file = self._file
        with file:
            file.seek(0)
            file.write(_HEADER.pack(b"PACK", 2, len(self._entries)))
            file.seek(0)
            checksum = hashlib.file_digest(file, "sha1").digest()
            file.write(checksum)
            file.flush()
            os.fsync(file.fileno())
        return checksum

    def _index(self, pack_checksum: bytes) -> bytes:
        oids = sorted(self._entries)
        ids = bytes.fromhex("".join(oids))
        first_bytes = ids[::20]
        offsets, checksums = zip(*[self._entries[oid] for oid in oids], strict=True)
        parts = [
            INDEX_SIGNATURE,
            struct.pack(">256I", *accumulate(map(first_bytes.count, range(256)))),
            ids,
            struct.pack(f">{len(oids)}I", *checksums),
            struct.pack(f">{len(oids)}I", *offsets),
            pack_checksum,
        ]
        index = b"".join(parts)
        return index + hashlib.sha1(index).digest()


def entry(item: RawObject) -> bytes:
    return _entry_header(item) + deflate(item.data, item.is_compressed)


def deflate(data: bytes, is_compressed: bool) -> bytes:
    """Most objects are so short that setting zlib's tables up would be most of the work."""
    if len(data) <= _TINY or (is_compressed and len(data) <= _STORED_BLOCK):
        sizes = struct.pack("<HH", len(data), len(data) ^ 0xFFFF)
        return b"\x78\x01\x01" + sizes + data + zlib.adler32(data).to_bytes(4)
    if is_compressed:
        return zlib.compress(data, 0)
    if len(data) <= _SHORT:
        compressor = zlib.compressobj(wbits=11, memLevel=3)
        return compressor.compress(data) + compressor.flush()
    return zlib.compress(data)


def _entry_header(item: RawObject) -> bytes:
    size = len(item.data)
    header = bytearray([TYPE_NUMBERS[item.kind] << 4 | size & 15])
    size >>= 4
    while size:
        header[-1] |= 128
        header.append(size & 127)
        size >>= 7
    return bytes(header)
