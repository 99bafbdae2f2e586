"""The one way in which bytes leave the archive: replace branches, then collect.

`replace` leaves a note first, and `collect` clears it last, so any later run finishes the work.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError, BusyError
from ccarchive.base.text import file_name, from_file_name
from ccarchive.store import durable, marks, reach, refs, repacking, spare, strays
from ccarchive.store.branches import Branch
from ccarchive.store.frames import STAND_INS
from ccarchive.store.packs import Pack
from ccarchive.store.repacking import Copier
from ccarchive.store.repository import Repository

LOCK = "rewrite"
NOTES = "rewriting"
# Left by killed writers, or derived by git from what is being deleted.
_LEFTOVERS = ("staging", "objects/info", "logs")


class _State(NamedTuple):
    refs: dict[str, str]
    keys: set[str]  # the condemned ones
    loose: set[str]
    packs: set[str]


class _Plan(NamedTuple):
    state: _State  # for which it holds
    needed: set[str]
    garbage: set[str]
    packs: list[Pack]
    copies: set[str]  # the packs that take their place


def replace(repository: Repository, branch: Branch, tip: str | None) -> None:
    """Move or delete a branch whose old commits must go. The caller holds the branch's lock."""
    condemn(repository, branch.key)
    if tip is None:
        repository.delete(branch)
    else:
        repository.move(branch, tip)


def replace_all(
    repository: Repository, moves: Mapping[Branch, tuple[str | None, str | None]]
) -> list[Branch]:
    """`replace` for many, in the manner of `Repository.move_all`. The caller holds `shared`."""
    condemn(repository, *{branch.key for branch in moves})
    return repository.move_all(moves)


def condemn(repository: Repository, *keys: str) -> None:
    """Let the next `collect` delete what these sessions or projects have on no branch."""
    folder = os.path.join(repository.root, NOTES)
    os.makedirs(folder, 0o700, exist_ok=True)
    for key in keys:
        spare.discard(repository, key)
        with open(os.path.join(folder, file_name(key)), "wb"):
            pass
    system.sync_folder(folder)
    system.sync_folder(repository.root)


def condemned(root: str) -> set[str]:
    return {from_file_name(entry.name) for entry in system.listing(os.path.join(root, NOTES))}


def collect(repository: Repository) -> int:
    """Delete what nothing needs any more. Returns the bytes freed."""
    if not os.path.isdir(repository.objects.folder):
        return 0
    with repository.home.lock(LOCK):
        hopeless = repacking.mend_indexes(repository.objects)
        before = _size(repository)
        # The long part is done while hooks go on. If one has written meanwhile, look again.
        with repository.shared():
            plan = _prepare(repository, set())
        with repository.exclusive():
            if _state(repository) != plan.state:
                plan = _prepare(repository, plan.copies)
            _delete(repository, plan)
            if hopeless:
                raise ArchiveError(
                    f"{hopeless[0]} is unreadable, and may still hold what was to be deleted. "
                    "Put it back from a backup or delete it, and run `ccarchive verify`."
                )
            for key in plan.state.keys:
                system.remove(os.path.join(repository.root, NOTES, file_name(key)))
        return max(before - _size(repository), 0)


def clear_staging(repository: Repository) -> None:
    """Remove the unfinished files of killed writers, if no writer is at work."""
    if system.listing(repository.objects.staging):
        with suppress(BusyError), repository.exclusive(patience=0):
            system.remove_tree(repository.objects.staging)


def _prepare(repository: Repository, earlier_copies: set[str]) -> _Plan:
    """Find the garbage, and copy all else out of the packs that hold some."""
    state = _state(repository)
    contents = {}
    for pack in repository.objects.packs():
        with suppress(FileNotFoundError):  # git has just replaced it
            contents[pack] = pack.oids()
    marking = marks.marking(repository)
    garbage = _garbage(repository, marking, [state.loose, *contents.values()], state.keys)
    concerned = [pack for pack, oids in contents.items() if not garbage.isdisjoint(oids)]
    leaving = set(garbage)
    for pack, oids in contents.items():
        if pack.stem in earlier_copies and pack not in concerned:
            leaving.update(oids)
    with Copier(repository.objects) as copier:
        for pack in concerned:
            copier.add_pack(pack, leaving)
    concerned = [pack for pack in concerned if pack.stem not in copier.written]
    state = state._replace(packs=state.packs | copier.written)
    return _Plan(state, marking.objects, garbage, concerned, copier.written)


def _garbage(
    repository: Repository, marking: reach.Marking, stored: list[Iterable[str]], keys: set[str]
) -> set[str]:
    """Strays of other keys are kept: their ref may be lost, and `verify` brings it back."""
    needed, complete = marking
    unneeded: set[str] = set()
    for oids in stored:
        if not needed.issuperset(oids):
            unneeded |= set(oids) - needed
    # Release 0.1 cut a key short in a document's commit.
    doomed_keys = keys | {key[:40] for key in keys}
    doomed: set[str] = set()
    kept: set[str] = set()
    found = strays.among(repository.objects, unneeded)
    committed = {stray.key for stray in found if stray.commit}
    for stray in found:
        held = reach.under(repository.objects, stray.tree).objects | {stray.root}
        if stray.key in doomed_keys:
            doomed |= held
        elif stray.key in committed or not complete:  # or else its writer was killed
            kept |= held
    if not complete:  # what belongs to nobody may be part of what is damaged
        unneeded &= doomed
    return unneeded - kept


def _delete(repository: Repository, plan: _Plan) -> None:
    objects = repository.objects
    for old in marks.stand_ins(repository):
        if old not in plan.needed or objects.is_sound(old):
            repository.delete_ref(f"{STAND_INS}/{old}")
    repacking.delete(objects, plan.packs)
    loose = [objects.path(oid) for oid in plan.garbage & plan.state.loose]
    for path in loose:
        system.remove(path)
    for leftover in _LEFTOVERS:
        system.remove_tree(os.path.join(repository.root, leftover))
    system.remove(os.path.join(repository.root, "info", "refs"))
    for entry in system.listing(objects.pack_folder):
        if entry.name.startswith(("tmp_", ".tmp-")):  # of an interrupted `git gc`
            system.remove(entry.path)
    for folder in {objects.pack_folder, *map(os.path.dirname, loose)}:
        durable.sync_folder(folder)


def _state(repository: Repository) -> _State:
    return _State(
        refs=refs.under(repository.root),
        keys=condemned(repository.root),
        loose=set(repository.objects.loose()),
        packs={pack.stem for pack in repository.objects.packs()},
    )


def _size(repository: Repository) -> int:
    total = 0
    for folder in system.listing(repository.objects.folder):
        for entry in system.listing(folder.path):
            with suppress(FileNotFoundError):
                total += entry.stat().st_size
    return total
