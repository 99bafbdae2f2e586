"""The repairs that `verify` tries: from the sync remote, from strays, and from the live files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError, DamagedError, explain
from ccarchive.claude import folders
from ccarchive.sessions.capturing import mending
from ccarchive.sessions.rules import forgotten
from ccarchive.store import (
    branches,
    marks,
    reach,
    refs,
    repacking,
    rewrite,
    salvage,
    snapshots,
    strays,
)
from ccarchive.store.branches import DAMAGED, FORGOTTEN, SESSIONS, Branch
from ccarchive.store.check import BranchCheck, Damage
from ccarchive.store.repacking import Copier
from ccarchive.store.repository import Repository
from ccarchive.store.strays import Stray


class Repair:
    def __init__(self, repository: Repository, may_ask_remote: bool = True) -> None:
        self.repository, self._may_ask_remote = repository, may_ask_remote
        self.notes: list[str] = []
        self.readopted: list[Damage] = []

    def run(self, damaged: list[Branch]) -> set[Branch]:
        """Returns the branches that are to be checked again."""
        if damaged:
            with self._asking_the_remote():
                self._from_remote(damaged)
        touched = set(damaged)
        for (kind, key), of_key in self._strays_by_key(damaged).items():
            lines = [branch for branch in damaged if (branch.kind, branch.key) == (kind, key)]
            broken = [branch for branch in lines if salvage.is_broken(self.repository, branch)]
            if broken:
                with self._trying(key):
                    salvage.rebuild(self.repository, broken[0], of_key)
                    mending.obey_orders(self.repository, broken[0])
            else:
                touched.update(self._adopt(of_key))
        for branch in touched | self._with_stand_ins():
            with self._trying(branch.key):
                if branch.kind == SESSIONS:
                    self._from_live_files(branch)
                elif branch.kind == DAMAGED:
                    touched.update(self._take_back(branch))
        return touched

    def tidy(self, is_sound: bool) -> None:
        """Clear away what the repairs have replaced, and unreadable copies that nothing needs."""
        repository, objects = self.repository, self.repository.objects
        if rewrite.condemned(repository.root):
            rewrite.collect(repository)
        if not is_sound:
            return
        if not refs.packed(repository.root).is_sound():
            with repository.home.lock("refs"):
                refs.write_packed(repository.root, {})
            self.notes.append(f"Rewrote {refs.PACKED}.")
        with repository.home.lock(rewrite.LOCK), repository.shared():
            self._drop_unreadable_entries()
        broken = [oid for oid in objects.loose() if not objects.is_sound_loose(oid)]
        with repository.exclusive(patience=1):
            for oid in broken:
                if not objects.is_sound_loose(oid):
                    system.remove(objects.path(oid))
                    self.notes.append(f"Removed an unreadable copy of {oid}, which nothing needs.")
        rewrite.clear_staging(repository)

    def _strays_by_key(self, damaged: list[Branch]) -> dict[tuple[str, str], list[Stray]]:
        """Those that may deserve a branch."""
        listed = strays.find(self.repository, damaged)
        by_key = defaultdict(list)
        for stray in listed:
            by_key[stray.key].append(stray)
        for key in by_key.keys() - {branch.key for branch in damaged}:
            self._condemn_if_superseded(key, by_key[key])
        going = rewrite.condemned(self.repository.root)
        found = defaultdict(list)
        for stray in listed:
            with suppress(DamagedError):
                if stray.key not in going and not self._was_forgotten(stray):
                    found[stray.kind, stray.key].append(stray)
        return found

    def _condemn_if_superseded(self, key: str, of_key: list[Stray]) -> None:
        """Objects that were copied in from a backup may have been forgotten or masked since."""
        repository = self.repository
        with self._trying(key):
            known = set(forgotten.load(repository, key).trees)
            for branch in forgotten.holding(repository, key):
                known.update(reach.trees_of(repository, repository.tip(branch)))
            if all(stray.commit and stray.commit.identity in known for stray in of_key):
                rewrite.condemn(repository, key)

    def _was_forgotten(self, stray: Stray) -> bool:
        return stray.kind != FORGOTTEN and forgotten.is_forgotten(self.repository, stray.key)

    def _from_remote(self, damaged: list[Branch]) -> None:
        """A tree that comes back may show that more is lacking."""
        from ccarchive.sync.repair import fetch_objects  # late: 10 ms, and damage is rare

        objects, asked = self.repository.objects, set[str]()
        while True:
            needed: set[str] = set()
            for branch in damaged:
                with suppress(DamagedError):
                    needed |= reach.under(objects, self.repository.tip(branch) or "").objects
            lacking = {oid for oid in needed - asked if not objects.is_sound(oid)}
            asked |= needed
            if not fetch_objects(self.repository, lacking):
                return

    @cached_property
    def _remote_branches(self) -> dict[str, Branch]:
        """By their tips."""
        if not self._may_ask_remote:
            return {}
        from ccarchive.sync.repair import remote_tips  # late, as above

        with self._asking_the_remote():
            return {tip: branch for branch, tip in remote_tips(self.repository).items()}
        return {}

    def _adopt(self, of_key: list[Stray]) -> set[Branch]:
        own, runs, moved = self.repository.own(of_key[0].kind, of_key[0].key), [], set()
        with suppress(DamagedError):
            runs = salvage.worth_a_branch(self.repository, of_key)
        for run in runs:
            known = self._remote_branches  # asked before the lock is taken
            with self._trying(own.key):
                branch = salvage.adopt(self.repository, own, run, known)
                if branch:
                    moved.add(branch)
                    cause = f"{branch.ref} was missing, or behind its last commit"
                    self.readopted.append(Damage(branch.kind, branch.key, cause, []))
                    mending.obey_orders(self.repository, branch)
        return moved

    def _take_back(self, aside: Branch) -> list[Branch]:
        """What was set aside is a line of its session again, once it is whole."""
        line, tip = aside._replace(kind=SESSIONS), self.repository.tip(aside)
        check = BranchCheck(self.repository, line, tip, is_side_name=folders.is_side_name)
        if tip is None or check.damage:
            return []
        self.repository.move(line, tip)
        self.repository.delete(aside)
        mending.obey_orders(self.repository, line)
        return [line]

    def _with_stand_ins(self) -> set[Branch]:
        """The sessions that an older release repaired in a way that git and sync cannot follow."""
        repository, found = self.repository, set()
        replaced = marks.stand_ins(repository).keys()
        if not replaced:
            return set()
        for branch in branches.of_kind(repository.root, SESSIONS):
            with self._trying(branch.key):
                if replaced & reach.under(repository.objects, repository.tip(branch) or "").objects:
                    rewrite.condemn(repository, branch.key)
                    found.add(branch)
        return found

    def _from_live_files(self, branch: Branch) -> None:
        last = next(snapshots.readable_history(self.repository, branch), None)
        if last:
            source = last.manifest["source"]
            path = folders.locate(branch.key, source) or source
            mending.from_live_files(self.repository, branch, path)

    def _drop_unreadable_entries(self) -> None:
        objects = self.repository.objects
        for pack in objects.packs():
            if not repacking.is_intact(pack.path):
                unreadable = {oid for oid in pack.oids() if not objects.is_sound(oid)}
                with Copier(objects) as copier:
                    copier.add_pack(pack, leaving=unreadable)
                if pack.stem not in copier.written:
                    repacking.delete(objects, [pack])
                self.notes.append(f"Rewrote the damaged pack {pack.path}.")

    @contextmanager
    def _asking_the_remote(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ArchiveError) as error:
            self.notes.append(f"The sync remote could not be asked for repairs. {explain(error)}")

    @contextmanager
    def _trying(self, key: str) -> Iterator[None]:
        """A repair that fails leaves the damage to be reported."""
        with suppress(OSError, ArchiveError), self.repository.writing(key):
            yield
