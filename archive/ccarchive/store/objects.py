"""Git objects: checked against their id on every read, and durable before a ref names them."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.system import listing
from ccarchive.store import durable, model, packing, packs
from ccarchive.store.model import BLOB, COMMIT, FILE, TREE, Commit, Entries, RawObject
from ccarchive.store.model import FOLDER as FOLDER
from ccarchive.store.packing import PackWriter
from ccarchive.store.packs import Pack

_SMALL = 8192
_ANY_NUMBER = float("inf")
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class Objects:
    def __init__(self, root: str) -> None:
        self.folder = os.path.join(root, "objects")
        self.pack_folder = os.path.join(self.folder, "pack")
        self.staging = os.path.join(root, "staging")
        self._unsynced: set[str] = set()
        self._packs: list[Pack] | None = None
        self._writer: PackWriter | None = None
        self._loose_allowance = _ANY_NUMBER

    def read(self, oid: str, kind: str | None = None) -> RawObject:
        """The first sound copy."""
        problem = "is missing"
        for found in self._copies(oid):
            if found is None:
                problem = "is unreadable"
            elif found.id == oid and kind in (None, found.kind):
                return found
            else:
                problem = "does not match its id"
        raise DamagedError(f"object {oid} {problem}")

    def is_sound(self, oid: str) -> bool:
        try:
            self.read(oid)
        except DamagedError:
            return False
        return True

    def is_sound_loose(self, oid: str) -> bool:
        return any(copy and copy.id == oid for copy in self._loose_copies(oid))

    def blob(self, oid: str) -> bytes:
        return self.read(oid, BLOB).data

    def json(self, oid: str) -> Any:
        try:
            return json.loads(self.blob(oid))
        except (ValueError, RecursionError) as error:
            raise DamagedError(f"object {oid} is not JSON") from error

    def entries(self, oid: str) -> dict[str, tuple[int, str]]:
        return model.decode_tree(self.read(oid, TREE))

    def read_commit(self, oid: str) -> Commit:
        return model.decode_commit(self.read(oid, COMMIT))

    def commits(self, tip: str | None) -> Iterator[Commit]:
        """Newest first."""
        while tip:
            commit = self.read_commit(tip)
            yield commit
            tip = commit.parent

    def write(self, item: RawObject) -> str:
        """Small objects are not looked for in packs: packing drops the second copy for less."""
        if len(item.data) > _SMALL and self._is_packed(item.id):
            return item.id
        if self._loose_allowance > 0:
            self._loose_allowance -= 1
            self._write_loose(item)
            return item.id
        self._writer = self._writer or PackWriter(self.staging, self.pack_folder)
        self._writer.add(item)
        if self._writer.is_full:
            self._finish_pack()
        return item.id

    def put_bytes(self, data: bytes) -> str:
        return self.write(RawObject(BLOB, data))

    def put_json(self, value: Any) -> tuple[int, str]:
        return FILE, self.put_bytes(_ENCODER.encode(value).encode() + b"\n")

    def put_tree(self, entries: Entries) -> tuple[int, str]:
        return FOLDER, self.write(model.encode_tree(entries))

    def commit(self, tree: str, parent: str | None, subject: str, seconds: float) -> str:
        return self.write(model.encode_commit(tree, parent, model.commit_message(subject), seconds))

    def recommit(
        self, old: Commit, tree: str, parent: str | None, subject: str | None = None
    ) -> str:
        """A commit to take the place of `old`, with its identity; alike on every machine."""
        identity = None
        if tree != old.identity:
            identity = old.identity
        message = model.commit_message(subject or old.subject, identity)
        if (tree, parent, message) == (old.tree, old.parent, old.message):
            return old.id
        return self.write(model.encode_commit(tree, parent, message, old.seconds))

    @contextmanager
    def packing(self, after: int = 0) -> Iterator[None]:
        """Meanwhile objects go into packs, once `after` of them have been written loose."""
        if self._loose_allowance != _ANY_NUMBER:
            yield
            return
        self._loose_allowance = after
        try:
            yield
            self._finish_pack()
        finally:
            self._loose_allowance = _ANY_NUMBER
            writer, self._writer = self._writer, None
            if writer:
                writer.abandon()

    def sync(self) -> None:
        """Hand all that was written to the drive. A ref's own barrier then covers it."""
        self._finish_pack()
        for folder in [*self._unsynced, self.folder]:
            durable.sync_folder(folder)
        self._unsynced.clear()

    def path(self, oid: str) -> str:
        return f"{self.folder}{os.sep}{oid[:2]}{os.sep}{oid[2:]}"

    def loose(self) -> Iterator[str]:
        for folder in listing(self.folder):
            if len(folder.name) == 2:
                yield from _loose_in(folder.path)

    def packs(self) -> list[Pack]:
        """As they are now."""
        known = {pack.stem: pack for pack in self._packs or []}
        self._packs = [known.get(stem) or Pack(stem) for stem in packs.stems(self.pack_folder)]
        return list(self._packs)

    def forget_packs(self) -> None:
        self._packs = None

    def with_prefix(self, prefix: str) -> set[str]:
        found = set(_loose_in(os.path.join(self.folder, prefix[:2])))
        for pack in self.packs():
            with suppress(FileNotFoundError, *packs.UNREADABLE):
                found.update(pack.oids_starting(int(prefix[:2], 16)))
        return {oid for oid in found if oid.startswith(prefix)}

    def _copies(self, oid: str) -> Iterator[RawObject | None]:
        """Each stored copy, or None for an unreadable one."""
        if self._writer is not None and oid in self._writer:
            yield self._writer.read(oid)
        searched = self._known_packs()
        while True:
            # An object mostly lies beside the last one read, or else is new.
            yield from _packed_copies(searched[:1], oid)
            yield from self._loose_copies(oid)
            yield from _packed_copies(searched, oid)
            # Whoever packs writes the new copy before deleting the old, so look once more.
            current = self.packs()
            if set(current) == set(searched):
                return
            searched = self._known_packs()

    def _known_packs(self) -> list[Pack]:
        if self._packs is None:
            return self.packs()
        return self._packs

    def _is_packed(self, oid: str) -> bool:
        return any(copy and copy.id == oid for copy in _packed_copies(self._known_packs(), oid))

    def _loose_copies(self, oid: str) -> Iterator[RawObject | None]:
        try:
            with system.open_raw(self.path(oid)) as file:
                header, _, data = zlib.decompress(file.read()).partition(b"\0")
        except (FileNotFoundError, NotADirectoryError):
            return
        except zlib.error:
            yield None
            return
        yield RawObject(header.partition(b" ")[0].decode(errors="replace"), data)

    def _write_loose(self, item: RawObject) -> None:
        path = self.path(item.id)
        if not self.is_sound_loose(item.id):
            content = packing.deflate(item.header + item.data, item.is_compressed)
            durable.put_file(path, content, self.staging)
        self._unsynced.add(os.path.dirname(path))

    def _finish_pack(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.finish()
            self.packs()


def _packed_copies(searched: list[Pack], oid: str) -> Iterator[RawObject | None]:
    """A pack that has it is moved to the front of `searched`."""
    order = list(searched)
    for pack in order:
        try:
            offset = pack.offset(oid)
            if offset is not None:
                searched[:] = [pack, *(other for other in order if other is not pack)]
                yield pack.read(offset)
        except FileNotFoundError:
            continue
        except packs.UNREADABLE:
            yield None


def _loose_in(folder: str) -> list[str]:
    start = os.path.basename(folder)
    return [start + entry.name for entry in listing(folder) if len(entry.name) == 38]
