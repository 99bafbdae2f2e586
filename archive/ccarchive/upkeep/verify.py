"""Checking every object, frame and hash, and repairing what can be repaired."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from ccarchive.base.errors import ArchiveError, DamagedError
from ccarchive.base.home import Home
from ccarchive.claude import folders
from ccarchive.store import branches, repacking, rewrite, spare
from ccarchive.store.branches import DAMAGED, SESSIONS, Branch
from ccarchive.store.check import BranchCheck
from ccarchive.store.check import Damage as Damage
from ccarchive.store.repository import Repository
from ccarchive.upkeep import interrupted
from ccarchive.upkeep.repair import Repair

Progress = Callable[[list[Branch]], Iterable[Branch]]


@dataclass(frozen=True)
class Report:
    sessions: int = 0
    snapshots: int = 0
    healed: tuple[Damage, ...] = ()
    damaged: tuple[Damage, ...] = ()
    notes: tuple[str, ...] = ()


def verify(home: Home, progress: Progress = iter) -> Report:
    repository = Repository(home)
    if not os.path.isdir(repository.root):
        return Report()
    repair = Repair(repository)
    with suppress(OSError, DamagedError):  # either way, it can still be checked
        _finish_what_was_begun(repository, repair.notes)
    counts, damage = _check(repository, progress(repository.all_branches()))
    found = [item for listed in damage.values() for item in listed]
    touched = repair.run(list(damage))
    for branch in touched:
        damage.pop(branch, None)
        counts.pop(branch, None)
    counts_now, damage_now = _check(repository, sorted(touched & set(repository.all_branches())))
    counts |= counts_now
    damage |= damage_now
    remaining = [item for listed in damage.values() for item in listed]
    causes = {(item.key, item.cause) for item in remaining}
    healed = [item for item in found if (item.key, item.cause) not in causes]
    with suppress(OSError, ArchiveError):
        repair.tidy(is_sound=not remaining)
    interrupted.finish(home)  # damage may have held it up
    sessions = {branch.key for branch in counts if branch.kind == SESSIONS}
    healed += repair.readopted
    return Report(
        len(sessions), sum(counts.values()), tuple(healed), tuple(remaining), tuple(repair.notes)
    )


def is_of_a_session(damage: Damage) -> bool:
    return damage.kind in (SESSIONS, DAMAGED)


def _check(
    repository: Repository, listed: Iterable[Branch]
) -> tuple[dict[Branch, int], dict[Branch, list[Damage]]]:
    """The number of snapshots on each branch, and the damage on those that have any."""
    counts, damage = {}, {}
    for branch in listed:
        check = BranchCheck(repository, branch, is_side_name=folders.is_side_name)
        counts[branch] = check.snapshots
        if check.damage:
            damage[branch] = check.damage
    return counts, damage


def _finish_what_was_begun(repository: Repository, notes: list[str]) -> None:
    rewritten = []
    if not repository.origin:
        rewritten.append(branches.ORIGIN_FILE)
    repository.create()
    rewritten += repository.write_scaffolding()
    notes += [f"Rewrote {name}." for name in rewritten]
    with repository.home.lock(rewrite.LOCK):
        hopeless = repacking.mend_indexes(repository.objects)
    notes += [f"{path} is unreadable, and so is its index." for path in hopeless]
    spare.retire(repository)
    interrupted.finish(repository.home)
