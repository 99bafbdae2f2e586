"""A second copy of each branch's commits, trees and manifests.

Frames can be remade from the live transcript; these cannot, and one bad commit would hide every
snapshot before it. Each entry stands alone, so a torn or damaged one costs only itself.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress

from dulwich.objects import ShaFile

from ccarchive.base import system
from ccarchive.base.system import listing
from ccarchive.store.branches import Branch

_MARK = b"\n\0ccarchive-spare\0\n"


def path(root: str, branch: Branch) -> str:
    return os.path.join(root, "spare", branch.name)


def append(root: str, branch: Branch, items: Iterable[ShaFile], tip: str) -> None:
    with suppress(OSError):  # the snapshot itself is already safe
        os.makedirs(os.path.dirname(path(root, branch)), 0o700, exist_ok=True)
        with open(path(root, branch), "ab") as file:
            file.write(_entry(items, tip))


def rewrite(root: str, branch: Branch, items: Iterable[ShaFile], tip: str) -> None:
    os.makedirs(os.path.dirname(path(root, branch)), 0o700, exist_ok=True)
    system.write_file(path(root, branch), [_entry(items, tip)], durable=False)


def read(root: str, branch: Branch) -> tuple[list[ShaFile], str | None]:
    """The objects, and the newest tip."""
    items: list[ShaFile] = []
    tip = None
    with suppress(FileNotFoundError), open(path(root, branch), "rb") as file:
        for entry in file.read().split(_MARK):
            try:
                body = zlib.decompress(entry)
            except zlib.error:
                continue
            tip, position = body[:40].decode(), 40
            while position < len(body):
                start = position + 5
                end = start + int.from_bytes(body[position + 1 : start])
                items.append(ShaFile.from_raw_string(body[position], body[start:end]))
                position = end
    return items, tip


def delete(root: str, branch: Branch) -> None:
    system.remove(path(root, branch))


def listed(root: str) -> list[Branch]:
    refs = [
        f"refs/heads/{kind.name}/{origin.name}/{entry.name}"
        for kind in listing(os.path.join(root, "spare"))
        for origin in listing(kind.path)
        for entry in listing(origin.path)
    ]
    return [branch for ref in refs if (branch := Branch.from_ref(ref))]


def _entry(items: Iterable[ShaFile], tip: str) -> bytes:
    body = [tip.encode()]
    for item in {item.id: item for item in items}.values():
        raw = item.as_raw_string()
        body += [bytes([item.type_num]), len(raw).to_bytes(4), raw]
    return _MARK + zlib.compress(b"".join(body))
