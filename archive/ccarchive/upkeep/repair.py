"""The repairs that `verify` tries: from the sync remote, from strays, and from the live files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError, DamagedError
from ccarchive.claude import folders
from ccarchive.sessions import forgotten, mending
from ccarchive.store import refs, repacking, rewrite, salvage, snapshots, strays
from ccarchive.store.branches import FORGOTTEN, SESSIONS, Branch
from ccarchive.store.check import Damage
from ccarchive.store.repacking import Copier
from ccarchive.store.repository import Repository
from ccarchive.store.strays import Stray


class Repair:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.notes: list[str] = []
        self.readopted: list[Damage] = []

    def run(self, damaged: list[Branch]) -> list[Branch]:
        """Returns the branches that are to be checked again."""
        repository = self.repository
        lost = self._strays_by_key(damaged)
        touched = set(damaged)
        for (kind, key), of_key in lost.items():
            lines = [branch for branch in damaged if (branch.kind, branch.key) == (kind, key)]
            with self._trying(key):
                broken = [branch for branch in lines if salvage.is_broken(repository, branch)]
                if broken:
                    salvage.rebuild(repository, broken[0], of_key)
                else:
                    touched.update(self._adopt(of_key))
        for branch in touched:
            if branch.kind == SESSIONS:
                with self._trying(branch.key):
                    self._from_live_files(branch)
        return sorted(touched)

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
        going = rewrite.condemned(self.repository.root)
        found = defaultdict(list)
        for stray in strays.find(self.repository, damaged):
            with suppress(DamagedError):
                if stray.key not in going and not self._was_forgotten(stray):
                    found[stray.kind, stray.key].append(stray)
        return found

    def _was_forgotten(self, stray: Stray) -> bool:
        return stray.kind != FORGOTTEN and forgotten.is_forgotten(self.repository, stray.key)

    def _adopt(self, of_key: list[Stray]) -> list[Branch]:
        moved = salvage.adopt(self.repository, of_key, {})
        for branch in moved:
            cause = f"{branch.ref} was missing, or behind its last commit"
            self.readopted.append(Damage(branch.kind, branch.key, cause, []))
        return moved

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
    def _trying(self, key: str) -> Iterator[None]:
        """A repair that fails leaves the damage to be reported."""
        with suppress(OSError, ArchiveError), self.repository.writing(key):
            yield
