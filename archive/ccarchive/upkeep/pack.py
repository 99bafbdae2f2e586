"""Background upkeep: loose objects and refs go into packs, and small packs are joined.

A copy is durable before its original goes, so this may be killed at any step. No hook waits for it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ccarchive.base import system
from ccarchive.base.errors import BusyError
from ccarchive.base.home import Home
from ccarchive.store import marks, packing, refs, repacking, rewrite, spare
from ccarchive.store.branches import Branch
from ccarchive.store.packs import UNREADABLE, Pack
from ccarchive.store.repacking import Copier
from ccarchive.store.repository import Repository

_MOST_LOOSE = 120
_MOST_SMALL_PACKS = 6
_BLOCK = 512


@dataclass(frozen=True)
class DiskUse:
    archive: int
    cache: int
    files: int  # in the archive


def is_due(home: Home) -> bool:
    repository = Repository(home)
    if not repository.origin:
        return False
    if rewrite.condemned(repository.root) or spare.exists(repository):
        return True
    if len(_small_packs(repository)) > _MOST_SMALL_PACKS:
        return True
    return len([*repository.objects.loose(), *refs.loose(repository.root)]) > _MOST_LOOSE


def run(home: Home) -> None:
    repository = Repository(home)
    if not repository.origin:
        return
    with suppress(BusyError), home.lock("pack", patience=0):
        spare.retire(repository)
        with home.lock(rewrite.LOCK), repository.shared():
            _pack_objects(repository)
            _pack_refs(repository)
        if rewrite.condemned(repository.root):
            rewrite.collect(repository)
        rewrite.clear_staging(repository)
        marks.marking(repository)  # so that `forget` need not read the whole archive


def disk_use(home: Home) -> DiskUse:
    archive = list(_allocated(home.repository))
    return DiskUse(sum(archive), sum(_allocated(home.path("cache"))), len(archive))


def _pack_objects(repository: Repository) -> None:
    objects = repository.objects
    loose = list(objects.loose())
    small = [pack for pack in _small_packs(repository) if repacking.is_intact(pack.index_path)]
    if len(small) <= _MOST_SMALL_PACKS:
        small = []
    with Copier(objects) as copier:
        for oid in loose:
            copier.add_loose(oid)
        for pack in small:
            with suppress(FileNotFoundError):  # git has packed it
                copier.add_pack(pack)
    repacking.delete(objects, [pack for pack in small if pack.stem not in copier.written])
    for oid in copier.copied.intersection(loose):
        system.remove(objects.path(oid))
    for folder in {os.path.dirname(objects.path(oid)) for oid in loose}:
        with suppress(OSError):  # a hook has just written there
            os.rmdir(folder)


def _pack_refs(repository: Repository) -> None:
    moves: dict[Branch, tuple[str | None, str | None]] = {}
    tips = refs.under(repository.root)
    for branch in map(Branch.from_ref, refs.loose(repository.root)):
        if branch and tips.get(branch.ref):
            moves[branch] = (tips[branch.ref], tips[branch.ref])
    repository.move_all(moves)


def _small_packs(repository: Repository) -> list[Pack]:
    small = []
    for pack in repository.objects.packs():
        with suppress(FileNotFoundError, *UNREADABLE):
            if pack.size() < packing.FULL_BYTES / 2 and pack.count() < packing.FULL_COUNT / 2:
                small.append(pack)
    return small


def _allocated(folder: str) -> Iterator[int]:
    """The space that each file and folder takes, as `du` counts it."""
    for entry in system.listing(folder):
        with suppress(FileNotFoundError):
            status = entry.stat(follow_symlinks=False)
            yield getattr(status, "st_blocks", -(-status.st_size // 4096) * 8) * _BLOCK
            if entry.is_dir(follow_symlinks=False):
                yield from _allocated(entry.path)
