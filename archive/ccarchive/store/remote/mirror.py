"""The remote's branch as this machine last saw it. Parcels are dropped once they have been read."""

from __future__ import annotations

import os
import re
import time
from bisect import bisect_left
from collections.abc import Collection, Mapping

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.store import model
from ccarchive.store.model import COMMIT, FILE, FOLDER, RawObject
from ccarchive.store.objects import Objects

Parcels = dict[int, str]  # number to blob

_PER_FOLDER = 64
_ADDS = "ccarchive sync"
_REMOVES = "ccarchive purge"


class Mirror:
    def __init__(self, folder: str) -> None:
        self.objects = Objects(folder)
        system.make_private_folders(self.objects.folder)

    def files(self, tip: str) -> dict[str, str]:
        """The blobs at the top of the tree."""
        return {name: oid for name, (mode, oid) in self._top(tip).items() if mode != FOLDER}

    def parcels(self, tip: str | None) -> Parcels:
        found = {}
        if tip and "parcels" in self._top(tip):
            for _, folder in self.objects.entries(self._top(tip)["parcels"][1]).values():
                for name, (_, blob) in self.objects.entries(folder).items():
                    if re.fullmatch(r"[0-9]{8}\.age", name):
                        found[int(name[:8])] = blob
        return dict(sorted(found.items()))

    def commit(self, parent: str | None, files: Mapping[str, str], parcels: Parcels) -> str:
        folders: dict[str, dict[str, tuple[int, str]]] = {}
        for number, blob in parcels.items():
            folder = folders.setdefault(f"{number // _PER_FOLDER:06}", {})
            folder[f"{number:08}.age"] = (FILE, blob)
        top = {name: (FILE, blob) for name, blob in files.items()}
        if folders:
            trees = {name: self.objects.put_tree(entries) for name, entries in folders.items()}
            top["parcels"] = self.objects.put_tree(trees)
        subject = _ADDS
        if not self.parcels(parent).items() <= parcels.items():
            subject = _REMOVES
        return self.objects.commit(self.objects.put_tree(top)[1], parent, subject, time.time())

    def cleansed(self, tip: str) -> str | None:
        """A commit with the same tree, whose history lacks the parcels that were removed.

        None if the history of `tip` has none. It keeps what it can, to spare others a download.
        """
        history = list(self.objects.commits(tip))[::-1]
        subjects = [commit.subject for commit in history]
        if _REMOVES not in subjects:
            return None
        if len(history[-1].parents) == 2:
            return history[-1].parents[1]  # an earlier attempt got as far as `joined`
        current = set(self.parcels(tip).values())
        growing = [commit.id for commit in history[: subjects.index(_REMOVES)]]
        kept = bisect_left(
            growing, True, key=lambda commit: not current.issuperset(self.parcels(commit).values())
        )
        parent = None
        if kept:
            parent = growing[kept - 1]
        return self.objects.commit(history[-1].tree, parent, _ADDS, time.time())

    def removed(self, tip: str) -> set[str]:
        """The parcels that only the history has."""
        found: set[str] = set()
        for commit in self.objects.commits(tip):
            if commit.subject == _REMOVES:
                found.update(self.parcels(commit.parent).values())
        return found - set(self.parcels(tip).values())

    def joined(self, tip: str, cleansed: str) -> str:
        """A merge of the two. Pushed first, it brings `cleansed` to the remote without the parcels
        being sent again, as git leaves out only what a commit's parents have."""
        tree = self.objects.read_commit(tip).tree
        merge = model.encode_commit(tree, tip, model.commit_message(_ADDS), time.time())
        parents = f"\nparent {cleansed}\nauthor ".encode()
        return self.objects.write(RawObject(COMMIT, merge.data.replace(b"\nauthor ", parents, 1)))

    def discard(self, blobs: Collection[str]) -> None:
        for blob in blobs:
            system.remove(self.objects.path(blob))

    def discard_parcels(self, written_since: float, keep: Collection[str]) -> None:
        """Also those that only the history has, and those that a killed sync left."""
        for oid in list(self.objects.loose()):
            is_new = os.path.getmtime(self.objects.path(oid)) >= written_since
            if is_new and oid not in keep and self._is_spent(oid):
                self.discard([oid])
        system.remove_tree(self.objects.staging)

    def clear(self) -> None:
        self.discard(list(self.objects.loose()))

    def _is_spent(self, oid: str) -> bool:
        try:
            return self.objects.read(oid).is_compressed
        except DamagedError:
            return True

    def _top(self, tip: str) -> dict[str, tuple[int, str]]:
        return self.objects.entries(self.objects.read_commit(tip).tree)
