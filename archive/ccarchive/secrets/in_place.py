"""Masking a file that another program has open, and may be appending to.

Only the masked bytes are written. The file is never replaced, cut or lengthened.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

from ccarchive.base import system
from ccarchive.secrets.eraser import Eraser, Patch

_BLOCK = 1024 * 1024


def holds(path: str, eraser: Eraser) -> bool:
    with system.open_regular(path) as file:
        return any(_changes(file, eraser))


def mask(path: str, eraser: Eraser) -> None:
    with system.open_regular(path) as file:
        before = os.fstat(file.fileno())
        changes = list(_changes(file, eraser))
    if not changes:
        return
    with open(path, "r+b", buffering=0) as target:
        for patch, old in changes:
            target.seek(patch.offset)
            if target.read(len(old)) == old:  # or its owner has just rewritten it
                target.seek(patch.offset)
                target.write(patch.mask)
        os.fsync(target.fileno())
        # Claude Code orders sessions, and deletes old ones, by this time.
        if os.fstat(target.fileno()).st_size == before.st_size:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _changes(file: BinaryIO, eraser: Eraser) -> Iterator[tuple[Patch, bytes]]:
    start = 0
    while block := file.read(_BLOCK):
        block += file.readline()
        # The newline keeps half a text from being masked: its other half would then be lost
        # to the fingerprint when it arrives.
        for offset, new in eraser.patches(block + b"\n"):
            yield Patch(start + offset, new), block[offset : offset + len(new)]
        start += len(block)
