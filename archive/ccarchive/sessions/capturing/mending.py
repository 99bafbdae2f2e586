"""Mending one session's branch from what is on this machine. The caller holds its lock."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from typing import BinaryIO

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.claude import folders
from ccarchive.sessions.capturing.ingest import Live
from ccarchive.sessions.rules import erased, forgotten
from ccarchive.store import masking, refill, rewrite, salvage, snapshots, spare, strays
from ccarchive.store.branches import DAMAGED, Branch
from ccarchive.store.manifest import MAIN
from ccarchive.store.repository import Repository


def make_writable(repository: Repository, branch: Branch, path: str, held: str = "") -> None:
    spare.use_up(repository, branch)
    if salvage.is_broken(repository, branch):
        salvage.rebuild(repository, branch, strays.find(repository, [branch]))
    if salvage.is_broken(repository, branch):
        _set_aside(repository, branch)
        return
    from_live_files(repository, branch, path, held)
    with suppress(DamagedError):
        obey_orders(repository, branch)


def obey_orders(repository: Repository, branch: Branch) -> None:
    """What was on no branch for a time may have missed a `forget` or an `erase`."""
    tip = repository.tip(branch)
    if tip is None:
        return
    rest, eraser = forgotten.remainder(repository, branch, tip), erased.eraser(repository)
    if rest and eraser:
        rest = masking.masked_tip(repository, branch, rest, eraser)
    if rest != tip:
        rewrite.replace(repository, branch, rest)


def from_live_files(repository: Repository, branch: Branch, path: str, held: str = "") -> None:
    tip = repository.tip(branch)
    last = next(snapshots.readable_history(repository, branch), None)
    if tip is None or last is None:
        return
    paths = folders.side_files(path, last.manifest["plans"], held)
    paths[MAIN] = folders.readable(path, held)
    eraser = erased.eraser(repository)

    def readings(name: str, closing: ExitStack) -> list[BinaryIO]:
        try:
            return Live(closing.enter_context(system.open_regular(paths[name])), eraser).readings
        except (KeyError, OSError):
            return []

    mended = refill.mended_tip(repository, branch, readings)
    if mended != tip:
        rewrite.replace(repository, branch, mended)
    repository.objects.sync()


def _set_aside(repository: Repository, branch: Branch) -> None:
    """Nothing of it can be read. Its id is kept, so that a backup can still bring it back."""
    with suppress(DamagedError):
        tip = repository.tip(branch)
        if tip:
            repository.move(Branch(DAMAGED, os.urandom(6).hex(), branch.key), tip)
    repository.delete(branch)
