"""Refs, loose and packed. Writers keep to git's `.lock` files, so `git gc` may run beside them."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import BinaryIO

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.system import listing
from ccarchive.store import durable

PACKED = "packed-refs"
_HEADER = "# pack-refs with: sorted \n"
_LINE = r"(?m)^([0-9a-f]{40}) (refs/[!-~]+)$"
_SEARCHES_BEFORE_INDEXING = 20
_PATIENCE_WITH_GIT = 2.0


class PackedRefs:
    """One version of the file. A damaged line costs only its own ref."""

    def __init__(self, content: bytes) -> None:
        self.text = content.decode("ascii", "replace")
        self._searches = 0

    @cached_property
    def all(self) -> dict[str, str]:
        return {ref: tip for tip, ref in re.findall(_LINE, self.text)}

    def is_sound(self) -> bool:
        lines = [line for line in self.text.splitlines() if not line.startswith(("#", "^"))]
        return len(lines) == len(self.all)

    def named(self, name: str) -> dict[str, str]:
        """The refs whose last part is `name`. A hook asks a few times, and an import thousands."""
        self._searches += 1
        if self._searches > _SEARCHES_BEFORE_INDEXING:
            return self._by_name.get(name, {})
        found, ending = {}, f"/{name}\n"
        end = self.text.find(ending)
        while end >= 0:
            line = self.text[self.text.rfind("\n", 0, end) + 1 : end + len(ending)]
            found.update({ref: tip for tip, ref in re.findall(_LINE, line)})
            end = self.text.find(ending, end + 1)
        return found

    @cached_property
    def _by_name(self) -> dict[str, dict[str, str]]:
        index: dict[str, dict[str, str]] = defaultdict(dict)
        for ref, tip in self.all.items():
            index[ref.rpartition("/")[2]][ref] = tip
        return index


_last_read: dict[str, tuple[str | None, PackedRefs]] = {}


def packed(root: str) -> PackedRefs:
    """Look at loose refs first: a ref is packed before its file is removed."""
    path = f"{root}{os.sep}{PACKED}"
    try:
        stamp = system.fingerprint(os.stat(path))
        last_stamp, last = _last_read.get(root, (None, None))
        if stamp and last and stamp == last_stamp:
            return last
        with system.open_raw(path) as file:
            found = PackedRefs(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return PackedRefs(b"")
    if last and last.text == found.text:
        found = last
    _last_read[root] = (stamp, found)
    return found


def loose(root: str, folder: str = "refs") -> list[str]:
    found = []
    for entry in listing(f"{root}/{folder}"):
        if entry.is_dir():
            found += loose(root, f"{folder}/{entry.name}")
        elif not entry.name.endswith(".lock") and not entry.name.startswith("."):
            found.append(f"{folder}/{entry.name}")
    return found


def read_loose(root: str, ref: str) -> str | None:
    try:
        with system.open_raw(f"{root}/{ref}") as file:
            value = file.read(100).strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not re.fullmatch(rb"[0-9a-f]{40}", value):
        raise DamagedError(f"{ref} names no commit")
    return value.decode()


def read(root: str, ref: str) -> str | None:
    return read_loose(root, ref) or packed(root).named(ref.rpartition("/")[2]).get(ref)


def under(root: str, folder: str = "refs") -> dict[str, str]:
    """Each ref with its value, which is empty if it is unreadable."""
    found = {}
    for ref in loose(root, folder):
        try:
            value = read_loose(root, ref)
        except DamagedError:
            value = ""
        if value is not None:
            found[ref] = value
    start = f"{folder}/"
    return {ref: tip for ref, tip in packed(root).all.items() if ref.startswith(start)} | found


def write(root: str, ref: str, value: str) -> None:
    """The caller keeps other ccarchive processes away from this ref."""
    path = os.path.join(root, ref)
    folders = [os.path.dirname(path)]
    while not os.path.isdir(folders[-1]):
        folders.append(os.path.dirname(folders[-1]))
    lock = _create_lock(f"{path}.lock")
    try:
        with lock:
            _fill(root, lock, f"{value}\n")
        system.replace(lock.name, path)
    except BaseException:
        system.remove(lock.name)
        raise
    for folder in folders:
        durable.sync_folder(folder)


def write_packed(root: str, changes: Mapping[str, str | None]) -> None:
    """Set or delete many refs with one write. The caller holds the lock "refs"."""
    path = os.path.join(root, PACKED)
    with _locked(path):
        tips = packed(root).all | dict(changes)
        lines = [f"{tips[ref]} {ref}\n" for ref in sorted(tips) if tips[ref]]
        with open(f"{path}.new", "wb") as file:
            _fill(root, file, _HEADER + "".join(lines))
        system.replace(file.name, path)
        unpacked = [os.path.join(root, ref) for ref in changes.keys() & loose(root)]
        system.sync_folder(root, barrier=bool(unpacked))
        for ref_path in unpacked:
            system.remove(ref_path)
    for folder in set(map(os.path.dirname, unpacked)):
        durable.sync_folder(folder)


def _fill(root: str, file: BinaryIO, content: str) -> None:
    file.write(content.encode())
    file.flush()
    os.fsync(file.fileno())
    # The one barrier: the objects and this file are on the medium before it takes effect.
    system.sync_folder(root, barrier=True)


@contextmanager
def _locked(path: str) -> Iterator[None]:
    try:
        with _create_lock(f"{path}.lock") as lock:
            lock.write(b"ccarchive\n")
        yield
    finally:
        system.remove(f"{path}.lock")


def _create_lock(path: str) -> BinaryIO:
    """git holds one for an instant. One that stays was left by a process that was killed."""
    deadline = time.monotonic() + _PATIENCE_WITH_GIT
    for _ in range(durable.ATTEMPTS):
        with suppress(FileNotFoundError, FileExistsError):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            return open(path, "xb")
        with suppress(FileNotFoundError):
            # git's own are empty while it packs refs.
            while os.path.getsize(path) == 0 and time.monotonic() < deadline:
                time.sleep(0.005)
            system.remove(path)
    return open(path, "xb")
