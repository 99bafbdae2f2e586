"""Git's objects as bytes. dulwich has these too, but importing them is a seventh of a hook."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from ccarchive.base.errors import DamagedError

COMMIT, TREE, BLOB, TAG = "commit", "tree", "blob", "tag"
TYPE_NUMBERS = {COMMIT: 1, TREE: 2, BLOB: 3, TAG: 4}
FILE, FOLDER = 0o100644, 0o040000
Entries = Mapping[str, tuple[int, str]]  # by name: mode and id

_AUTHOR = "ccarchive <ccarchive@localhost>"
_IDENTITY = b"\nFirst-tree: "
_INCOMPRESSIBLE = (b"\x28\xb5\x2f\xfd", b"age-encryption.org/")
_ID_BYTES = 20


class RawObject:
    __slots__ = ("data", "id", "kind")

    def __init__(self, kind: str, data: bytes) -> None:
        self.kind, self.data = kind, data
        digest = hashlib.sha1(self.header, usedforsecurity=False)
        digest.update(data)
        self.id = digest.hexdigest()

    @property
    def header(self) -> bytes:
        return f"{self.kind} {len(self.data)}\0".encode()

    @property
    def is_compressed(self) -> bool:
        return self.data.startswith(_INCOMPRESSIBLE)


class Commit(NamedTuple):
    id: str
    tree: str
    parents: tuple[str, ...]
    seconds: int
    message: bytes

    @property
    def parent(self) -> str | None:
        return next(iter(self.parents), None)

    @property
    def subject(self) -> str:
        return self.message.partition(b"\n")[0].decode(errors="replace")

    @property
    def identity(self) -> str:
        """The tree that it first had, which names it on every machine however it is rewritten."""
        _, _, first_tree = self.message.partition(b"\n" + _IDENTITY)
        return first_tree.strip().decode(errors="replace") or self.tree


def encode_commit(tree: str, parent: str | None, message: bytes, seconds: float) -> RawObject:
    lines = [f"tree {tree}"]
    if parent:
        lines.append(f"parent {parent}")
    signature = f"{_AUTHOR} {int(seconds)} +0000"
    lines += [f"author {signature}", f"committer {signature}", "", ""]
    return RawObject(COMMIT, "\n".join(lines).encode() + message)


def commit_message(subject: str, identity: str | None = None) -> bytes:
    message = subject.encode(errors="replace") + b"\n"
    if identity:
        message += _IDENTITY + identity.encode() + b"\n"
    return message


def decode_commit(item: RawObject) -> Commit:
    head, _, message = item.data.partition(b"\n\n")
    match = re.match(rb"tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)author .*> (-?\d+) ", head)
    if match is None:
        raise DamagedError(f"commit {item.id} is malformed")
    parents = tuple(match[2].decode().split()[1::2])
    return Commit(item.id, match[1].decode(), parents, int(match[3]), message)


def encode_tree(entries: Entries) -> RawObject:
    rows = []
    for name, (mode, oid) in entries.items():
        encoded = order = name.encode()
        if mode == FOLDER:
            order += b"/"
        rows.append((order, b"%o %s\0%s" % (mode, encoded, bytes.fromhex(oid))))
    return RawObject(TREE, b"".join([row for _, row in sorted(rows)]))


def decode_tree(item: RawObject) -> dict[str, tuple[int, str]]:
    entries, data, start = {}, item.data, 0
    try:
        while start < len(data):
            name_end = data.index(0, start)
            mode, name = data[start:name_end].decode(errors="replace").split(" ", 1)
            start = name_end + 1 + _ID_BYTES
            entries[name] = (int(mode, 8), data[name_end + 1 : start].hex())
    except ValueError as error:
        raise DamagedError(f"tree {item.id} is malformed") from error
    if start != len(data):
        raise DamagedError(f"tree {item.id} is cut short")
    return entries


def tagged(tag: RawObject) -> str:
    return tag.data.split()[1].decode(errors="replace")
