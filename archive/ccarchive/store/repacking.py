"""Copying objects from old packs to new ones, and deleting the old."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.store import packs
from ccarchive.store.objects import Objects
from ccarchive.store.packing import PackWriter
from ccarchive.store.packs import ID_BYTES, ID_DELTA, OFFSET_DELTA, Pack


class Copier:
    """Entries are copied as they are, so this runs at the speed of the disk."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.copied: set[str] = set()
        self.written: set[str] = set()  # the new packs' stems
        self._writer = PackWriter(objects.staging, objects.pack_folder)

    def __enter__(self) -> Copier:
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        """Afterwards what was copied is on the medium."""
        if error:
            self._writer.abandon()
            return
        self._finish()
        system.sync_folder(self.objects.folder, barrier=True)

    def add_loose(self, oid: str) -> None:
        with suppress(DamagedError):
            self._writer.add(self.objects.read(oid))
            self._added(oid)

    def add_pack(self, pack: Pack, leaving: Container[str] = ()) -> None:
        oids_at: dict[int, str] = {}
        for offset, oid, checksum, entry in entries(pack):
            oids_at[offset] = oid
            if oid in leaving or oid in self.copied:
                continue
            kind = entry[0] >> 4 & 7
            if zlib.crc32(entry) != checksum or kind == ID_DELTA:
                self._add_afresh(oid, entry, checksum)
            elif kind == OFFSET_DELTA:
                self._add_delta(oid, entry, offset, oids_at)
            else:
                self._writer.add_entry(oid, entry, checksum)
            self._added(oid)

    def _add_afresh(self, oid: str, entry: bytes, checksum: int) -> None:
        try:
            self._writer.add(self.objects.read(oid))
        except DamagedError:
            self._writer.add_entry(oid, entry, checksum)  # it is all that is left of it

    def _add_delta(self, oid: str, entry: bytes, offset: int, oids_at: dict[int, str]) -> None:
        """git stores many objects as changes to another, which it names by its distance."""
        _, start = packs.read_number(entry, 0)
        distance, end = packs.read_distance(entry, start)
        base = oids_at.get(offset - distance, "")
        if base not in self._writer:
            self._add_afresh(oid, entry, 0)
            return
        entry = entry[:start] + _distance(self._writer.distance_to(base)) + entry[end:]
        self._writer.add_entry(oid, entry, zlib.crc32(entry))

    def _added(self, oid: str) -> None:
        self.copied.add(oid)
        if self._writer.is_full:
            self._finish()
            self._writer = PackWriter(self.objects.staging, self.objects.pack_folder)

    def _finish(self) -> None:
        stem = self._writer.finish()
        if stem:
            self.written.add(stem)


def entries(pack: Pack) -> Iterator[tuple[int, str, int, bytes]]:
    """Each entry's offset, id, checksum and bytes. Those of a pack cut short are padded."""
    table = pack.table()
    if not table:
        return
    ends = [offset for offset, _, _ in table[1:]]
    ends.append(max(pack.size() - ID_BYTES, table[-1][0] + 1))
    with system.open_regular(pack.path) as file:
        file.seek(table[0][0])
        for (offset, oid, checksum), end in zip(table, ends, strict=True):
            yield offset, oid, checksum, file.read(end - offset) or b"\0"


def delete(objects: Objects, old: Iterable[Pack]) -> None:
    """With each goes what git keeps beside it. The index is first: git ignores a pack without."""
    for pack in old:
        beside = (os.path.basename(pack.stem), "multi-pack-index")
        system.remove(pack.index_path)
        for entry in system.listing(objects.pack_folder):
            if entry.name.startswith(beside):
                system.remove(entry.path)


def mend_indexes(objects: Objects) -> list[str]:
    """Index anew each pack whose index is missing or damaged. Returns those that are past that."""
    hopeless = []
    for entry in system.listing(objects.pack_folder):
        if entry.name.startswith("pack-") and entry.name.endswith(".pack"):
            pack = Pack(entry.path.removesuffix(".pack"))
            if not is_intact(pack.index_path) and not _index(objects, pack):
                hopeless.append(pack.path)
    objects.forget_packs()
    return hopeless


def is_intact(path: str) -> bool:
    """A pack and an index each end with the hash of the rest."""
    digest, tail = hashlib.sha1(usedforsecurity=False), b""
    with suppress(FileNotFoundError), system.open_regular(path) as file:
        while block := file.read(1 << 20):
            block = tail + block
            digest.update(block[:-ID_BYTES])
            tail = block[-ID_BYTES:]
    return digest.digest() == tail


def _index(objects: Objects, pack: Pack) -> bool:
    from dulwich.object_format import SHA1  # late: 25 ms, and only damage or a kill needs it
    from dulwich.pack import PackData

    os.makedirs(objects.staging, 0o700, exist_ok=True)
    unfinished = os.path.join(objects.staging, os.urandom(6).hex())
    try:
        with PackData(pack.path, SHA1) as data:
            data.create_index_v2(unfinished)
    except FileNotFoundError:
        return True  # git has replaced it meanwhile
    except (OSError, MemoryError):
        raise
    except Exception:  # dulwich and zlib raise a dozen unrelated classes
        return False
    system.replace(unfinished, pack.index_path)
    return True


def _distance(value: int) -> bytes:
    encoded = [value & 127]
    while value >> 7:
        value = (value >> 7) - 1
        encoded.append(value & 127 | 128)
    return bytes(reversed(encoded))
