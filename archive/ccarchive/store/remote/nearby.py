"""What only a remote in a folder allows: creating it, and deleting old parcels from it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from ccarchive.base import system
from ccarchive.store import branches, refs
from ccarchive.store.objects import Objects
from ccarchive.store.remote.transport import BRANCH, DEFAULT_BRANCH

# What file managers and file systems leave in a folder or on a drive that looks empty.
_CLUTTER = (
    "$recycle.bin",
    "._",
    ".directory",
    ".documentrevisions",
    ".ds_store",
    ".fseventsd",
    ".localized",
    ".spotlight",
    ".temporaryitems",
    ".trash",
    "desktop.ini",
    "lost+found",
    "system volume information",
    "thumbs.db",
)
_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
_OWN_REFS = {f"refs/heads/{BRANCH}", f"refs/heads/{DEFAULT_BRANCH}"}


def create_if_empty(path: str) -> None:
    if os.path.isdir(path) and all(name.lower().startswith(_CLUTTER) for name in os.listdir(path)):
        for folder in ("objects/pack", "refs/heads"):
            os.makedirs(os.path.join(path, folder))
        head = f"ref: refs/heads/{DEFAULT_BRANCH}\n".encode()
        for name, content in (("config", _CONFIG), ("HEAD", head)):
            with open(os.path.join(path, name), "wb") as file:
                file.write(content)


def prune(path: str, blobs: Iterable[str]) -> None:
    """Delete parcels that the branch no longer leads to, unless another ref there might."""
    with suppress(OSError):
        if refs.under(path).keys() <= _OWN_REFS:
            # The branch's reflog leads to the old commits too.
            system.remove(os.path.join(path, "logs", "refs", "heads", BRANCH))
            if branches.read_marker(path, "HEAD") == f"ref: refs/heads/{BRANCH}":
                system.remove(os.path.join(path, "logs", "HEAD"))
            objects = Objects(path)
            for blob in blobs:
                system.remove(objects.path(blob))
