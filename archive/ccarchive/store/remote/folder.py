"""A remote in a folder, which needs no git program."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from dulwich.errors import NotGitRepository
from dulwich.file import FileLocked
from dulwich.objects import ZERO_SHA, Commit, ObjectID, ShaFile, Tree
from dulwich.refs import Ref
from dulwich.repo import Repo

from ccarchive.base import system
from ccarchive.base.errors import DamagedError, SyncError
from ccarchive.store import model
from ccarchive.store.model import FOLDER, RawObject
from ccarchive.store.objects import Objects
from ccarchive.store.remote.transport import BRANCH, RefusedError

Reader = Callable[[ObjectID], ShaFile]


class Folder:
    def __init__(self, path: str, mirror: Objects) -> None:
        self.path, self.mirror = path, mirror

    def fetch(self, have: str | None) -> str | None:
        with self._opened() as remote:
            tip = remote.refs.as_dict().get(_ref(BRANCH))
            if tip is None:
                return None
            try:
                for oid in _beyond(remote.object_store.__getitem__, tip, self._read, have):
                    item = remote.object_store[oid]
                    self.mirror.write(RawObject(item.type_name.decode(), item.as_raw_string()))
            except (OSError, MemoryError, DamagedError):
                raise
            except Exception as error:  # dulwich and zlib raise a dozen unrelated classes
                raise DamagedError(f"an object is missing or unreadable ({error})") from error
        return tip.decode()

    def push(self, branch: str, expected: str | None, tip: str) -> None:
        with self._opened() as remote:
            new = _id(tip)
            if new not in remote.object_store:
                remote.object_store.fsync_object_files = True
                remote.object_store.loose_compression_level = 0
                # Commits go last, so that one that is there has all that it needs.
                for oid in reversed(_beyond(self._read, new, self._read, expected)):
                    remote.object_store.add_object(self._read(oid))
            old = _id(expected or ZERO_SHA.decode())
            if not system.patiently(lambda: remote.refs.set_if_equals(_ref(branch), old, new)):
                raise RefusedError(self.path, "another machine has pushed in the meantime")

    def is_empty(self) -> bool:
        with self._opened() as remote:
            return not remote.refs.keys(_ref(""))

    def _read(self, oid: ObjectID) -> ShaFile:
        item = self.mirror.read(oid.decode())
        return ShaFile.from_raw_string(model.TYPE_NUMBERS[item.kind], item.data)

    @contextmanager
    def _opened(self) -> Iterator[Repo]:
        try:
            with Repo(self.path) as remote:
                yield remote
        except NotGitRepository:
            raise SyncError(
                f"{self.path} is no git repository. Check that its drive is mounted, or give an "
                "empty folder or one made by `git init --bare PATH`."
            ) from None
        except FileLocked as error:
            lock = os.fsdecode(error.lockfilename)
            raise RefusedError(self.path, f"unless a sync is running, delete {lock}") from None


def _beyond(read: Reader, tip: ObjectID, read_known: Reader, known: str | None) -> list[ObjectID]:
    """The objects under `tip` that the commit `known` lacks, each before those that it names."""
    seen: set[ObjectID] = set()
    if known:
        _walk(read_known, _id(known), seen)
    return _walk(read, tip, seen)


def _walk(read: Reader, tip: ObjectID, seen: set[ObjectID]) -> list[ObjectID]:
    found = []
    waiting = [(tip, True)]
    while waiting:
        oid, has_children = waiting.pop()
        if oid in seen:
            continue
        seen.add(oid)
        found.append(oid)
        if not has_children:
            continue
        item = read(oid)
        if isinstance(item, Commit):
            waiting += [(child, True) for child in (*item.parents, item.tree)]
        elif isinstance(item, Tree):
            waiting += [(entry.sha, entry.mode == FOLDER) for entry in item.iteritems()]
    return found


def _ref(branch: str) -> Ref:
    return cast(Ref, f"refs/heads/{branch}".encode())


def _id(oid: str) -> ObjectID:
    return cast(ObjectID, oid.encode())
