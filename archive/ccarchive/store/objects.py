"""Git objects: checked against their id on every read, and durable before a ref names them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.system import listing

if TYPE_CHECKING:
    from dulwich.object_store import DiskObjectStore

Object = ShaFile
Kind = TypeVar("Kind", bound=ShaFile)
FILE, FOLDER = 0o100644, 0o040000
Entries = Mapping[str, tuple[int, str]]
_AUTHOR = b"ccarchive <ccarchive@localhost>"
_INCOMPRESSIBLE = (b"\x28\xb5\x2f\xfd", b"age-encryption.org/")


def object_id(text: str) -> ObjectID:
    return cast(ObjectID, text.encode())


class Objects:
    """Loose objects are handled here because dulwich's store takes a fifth of a hook's time
    to import, and trusts any file that it finds at an object's path."""

    def __init__(self, root: str, base: Objects | None = None) -> None:
        """With `base`, this is a quarantine: reads fall through to it, and writes stay here."""
        self.base = base
        self.folder = os.path.join(root, "objects")
        self.staging = os.path.join(root, "staging")
        self.structure: list[ShaFile] = []
        self._unsynced: set[str] = set()
        self._packs: DiskObjectStore | None = None

    def path(self, oid: str) -> str:
        return os.path.join(self.folder, oid[:2], oid[2:])

    def get(self, oid: str, kind: type[Kind]) -> Kind:
        try:
            with open(self.path(oid), "rb") as file:
                found = ShaFile.from_file(file)
        except FileNotFoundError:
            found = self.base.get(oid, kind) if self.base else self._packed(oid)
        except (MemoryError, PermissionError):
            raise
        except Exception as error:  # dulwich and zlib raise a dozen unrelated classes
            raise DamagedError(f"object {oid} is unreadable") from error
        if found.id != oid.encode() or not isinstance(found, kind):
            raise DamagedError(f"object {oid} does not match its id")
        return found

    def is_sound(self, oid: str) -> bool:
        try:
            self.get(oid, ShaFile)
        except DamagedError:
            return False
        return True

    def entries(self, oid: str) -> dict[str, tuple[int, str]]:
        listed = self.get(oid, Tree).iteritems()
        return {e.path.decode(errors="replace"): (e.mode, e.sha.decode()) for e in listed}

    def json(self, oid: str) -> Any:
        try:
            return json.loads(self.get(oid, Blob).data)
        except (ValueError, RecursionError) as error:
            raise DamagedError(f"object {oid} is not JSON") from error

    def put(self, item: ShaFile) -> str:
        oid = item.id.decode()
        path = self.path(oid)
        is_bulk = isinstance(item, Blob) and item.data.startswith(_INCOMPRESSIBLE)
        fresh = not (os.path.exists(path) and self.is_sound(oid))
        if fresh:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            os.makedirs(self.staging, 0o700, exist_ok=True)
            chunks = item.as_legacy_object_chunks(0 if is_bulk else 6)
            system.write_file(path, chunks, staging=self.staging)
        self._unsynced.add(os.path.dirname(path))
        if not is_bulk:
            self.structure.append(item)
        return oid

    def put_bytes(self, data: bytes) -> str:
        return self.put(Blob.from_string(data))

    def put_json(self, value: Any) -> tuple[int, str]:
        return FILE, self.put_bytes(json.dumps(value, separators=(",", ":")).encode() + b"\n")

    def put_tree(self, entries: Entries) -> tuple[int, str]:
        return FOLDER, self.put(tree_of(entries))

    def history(self, tip: str | None) -> Iterator[Commit]:
        """Newest first."""
        while tip:
            commit = self.get(tip, Commit)
            yield commit
            tip = commit.parents[0].decode() if commit.parents else None

    def commit(self, tree: str, parent: str | None, message: str, seconds: float) -> str:
        commit = Commit()
        commit.tree = object_id(tree)
        commit.parents = [object_id(parent)] if parent else []
        commit.author = commit.committer = _AUTHOR
        commit.author_time = commit.commit_time = int(seconds)
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.encode(errors="replace") + b"\n"
        return self.put(commit)

    def admit(self, oid: str) -> None:
        """Move an object out of quarantine."""
        if self.base and os.path.exists(self.path(oid)):
            folder = os.path.dirname(self.base.path(oid))
            os.makedirs(folder, 0o700, exist_ok=True)
            if not self.base.is_sound(oid):
                os.replace(self.path(oid), self.base.path(oid))
            self.base._unsynced.add(folder)

    def sync(self) -> None:
        for folder in self._unsynced:
            system.sync_folder(folder)
        system.sync_folder(self.folder, barrier=True)
        self._unsynced.clear()

    def loose(self) -> Iterator[str]:
        for folder in listing(self.folder):
            if len(folder.name) == 2:
                yield from (folder.name + entry.name for entry in listing(folder.path))

    def with_prefix(self, prefix: str) -> set[str]:
        found = {
            prefix[:2] + entry.name for entry in listing(os.path.join(self.folder, prefix[:2]))
        }
        if (packs := self.packs()) is not None:
            found.update(oid.decode() for oid in packs.iter_prefix(prefix.encode()))
        return {oid for oid in found if oid.startswith(prefix)}

    def packs(self) -> DiskObjectStore | None:
        """Packs exist only if the user has run `git gc`."""
        if self._packs is None and listing(os.path.join(self.folder, "pack")):
            from dulwich.object_store import DiskObjectStore

            self._packs = DiskObjectStore(self.folder)
        return self._packs

    def close(self) -> None:
        if self._packs is not None:
            self._packs.close()
            self._packs = None

    def _packed(self, oid: str) -> ShaFile:
        try:
            if (packs := self.packs()) is not None:
                return packs[object_id(oid)]
        except MemoryError:
            raise
        except Exception as error:
            raise DamagedError(f"object {oid} is missing or unreadable") from error
        raise DamagedError(f"object {oid} is missing")


def tree_of(entries: Entries) -> Tree:
    tree = Tree()
    for name, (mode, oid) in entries.items():
        tree.add(name.encode(), mode, object_id(oid))
    return tree
