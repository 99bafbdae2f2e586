"""Snapshots and documents that no ref leads to: after a rewrite, a kill, or the loss of a ref."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ccarchive.base.errors import DamagedError
from ccarchive.store import marks, model, packs
from ccarchive.store.branches import KINDS, SESSIONS, Branch
from ccarchive.store.documents import DOCUMENT
from ccarchive.store.model import COMMIT, TREE, Commit
from ccarchive.store.objects import Objects
from ccarchive.store.repository import Repository
from ccarchive.store.trees import MANIFEST


class Stray(NamedTuple):
    kind: str
    key: str
    tree: str
    commit: Commit | None  # a snapshot's tree says enough to be kept without one

    def description(self, objects: Objects) -> Any:
        """Its manifest, or its document."""
        entries = objects.entries(self.tree)
        return objects.json((entries.get(MANIFEST) or entries[DOCUMENT])[1])

    @property
    def root(self) -> str:
        if self.commit:
            return self.commit.id
        return self.tree


def find(repository: Repository, damaged: Iterable[Branch]) -> list[Stray]:
    """All of them, those behind a broken commit of a `damaged` branch included."""
    return among(repository.objects, unneeded(repository, damaged))


def unneeded(repository: Repository, damaged: Iterable[Branch] = ()) -> set[str]:
    """The objects that no ref leads to."""
    stored = set(repository.objects.loose())
    for pack in repository.objects.packs():
        with suppress(FileNotFoundError, *packs.UNREADABLE):
            stored.update(pack.oids())
    return stored - marks.marking(repository, afresh={branch.ref for branch in damaged}).objects


def among(objects: Objects, oids: Iterable[str]) -> list[Stray]:
    commits, trees = [], set()
    for oid in sorted(oids):
        with suppress(DamagedError):
            item = objects.read(oid)
            if item.kind == COMMIT:
                commits.append(model.decode_commit(item))
            elif item.kind == TREE and MANIFEST in model.decode_tree(item):
                trees.add(oid)
    found = []
    for commit in commits:
        kind, _, key = commit.subject.partition(": ")
        if kind not in KINDS:
            kind, key = SESSIONS, _session(objects, commit.tree)
        found.append(Stray(kind, key, commit.tree, commit))
    for tree in sorted(trees - {commit.tree for commit in commits}):
        found.append(Stray(SESSIONS, _session(objects, tree), tree, None))
    return [stray for stray in found if stray.key]


def _session(objects: Objects, tree: str) -> str:
    try:
        return str(objects.json(objects.entries(tree)[MANIFEST][1])["session"])
    except (DamagedError, KeyError, TypeError):
        return ""
