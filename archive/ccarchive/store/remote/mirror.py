"""The remote's branch as this machine last saw it. Parcels are dropped once they have been read."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Collection, Mapping

from dulwich.objects import Blob, Commit

from ccarchive.base import system
from ccarchive.store.objects import FILE, FOLDER, Objects

_PER_FOLDER = 64
Parcels = dict[int, str]  # number to blob


class Mirror:
    def __init__(self, folder: str) -> None:
        self.objects = Objects(folder)
        os.makedirs(self.objects.folder, 0o700, exist_ok=True)
        self.unpushed: list[str] = []

    def files(self, tip: str) -> dict[str, str]:
        """The blobs at the top of the tree."""
        return {name: oid for name, (mode, oid) in self._top(tip).items() if mode != FOLDER}

    def parcels(self, tip: str | None) -> Parcels:
        top = self._top(tip) if tip else {}
        folders = self.objects.entries(top["parcels"][1]) if "parcels" in top else {}
        found = {
            int(name[:-4]): blob
            for _, folder in folders.values()
            for name, (_, blob) in self.objects.entries(folder).items()
            if re.fullmatch(r"[0-9]{8}\.age", name)
        }
        return dict(sorted(found.items()))

    def read(self, blob: str) -> bytes:
        return self.objects.get(blob, Blob).data

    def add(self, data: bytes) -> str:
        self.unpushed.append(self.objects.put_bytes(data))
        return self.unpushed[-1]

    def last_without(self, tip: str | None, blobs: Collection[str]) -> str | None:
        """The newest commit from before any of these parcels was added."""
        commits = (commit.id.decode() for commit in self.objects.history(tip))
        return next((c for c in commits if set(blobs).isdisjoint(self.parcels(c).values())), None)

    def commit(self, parent: str | None, files: Mapping[str, str], parcels: Parcels) -> str:
        """Adds to `unpushed` the commit and the trees that its parent lacks."""
        objects = self.objects
        folders: dict[str, dict[str, tuple[int, str]]] = {}
        for number, blob in parcels.items():
            folders.setdefault(f"{number // _PER_FOLDER:06}", {})[f"{number:08}.age"] = (FILE, blob)
        trees = {name: objects.put_tree(entries) for name, entries in folders.items()}
        top = {name: (FILE, blob) for name, blob in files.items()}
        top |= {"parcels": objects.put_tree(trees)} if trees else {}
        tree = objects.put_tree(top)[1]
        old = self._top(parent).get("parcels") if parent else None
        known = set(objects.entries(old[1]).values()) if old else set()
        new = [
            oid
            for mode, oid in [*trees.values(), *top.values()]
            if mode == FOLDER and (mode, oid) not in known
        ]
        self.unpushed += [*new, tree, objects.commit(tree, parent, "ccarchive sync", time.time())]
        return self.unpushed[-1]

    def discard(self, blobs: Collection[str]) -> None:
        for blob in blobs:
            system.remove(self.objects.path(blob))
        shutil.rmtree(self.objects.staging, ignore_errors=True)

    def _top(self, tip: str) -> dict[str, tuple[int, str]]:
        return self.objects.entries(self.objects.get(tip, Commit).tree.decode())
