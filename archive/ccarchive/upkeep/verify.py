"""Checking every object, frame and hash, and repairing what can be repaired."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError, BusyError, DamagedError
from ccarchive.claude import folders
from ccarchive.sessions import forgotten, ingest
from ccarchive.store import branches, documents, frames, reach, snapshots, spare
from ccarchive.store.branches import DAMAGED, SESSIONS, Branch
from ccarchive.store.frames import Frame
from ccarchive.store.manifest import MAIN
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile, StoredSnapshot


class Damage(NamedTuple):
    kind: str
    key: str
    cause: str
    snapshots: list[str]  # empty if even the list of them is unreadable


@dataclass
class Report:
    sessions: int = 0
    snapshots: int = 0
    healed: list[Damage] = field(default_factory=list)
    damaged: list[Damage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def verify(
    repository: Repository, progress: Callable[[list[Branch]], Iterable[Branch]] = iter
) -> Report:
    report = Report()
    if not os.path.isdir(repository.root):
        return report
    with suppress(OSError):
        _repair_scaffolding(repository, report)
    listed = sorted({*repository.all_branches(), *spare.listed(repository.root)})
    report.sessions = len({branch.key for branch in listed if branch.kind == SESSIONS})
    checked: set[str] = set()
    for branch in progress(listed):
        check = BranchCheck(repository, branch)
        if check.damage and branch.kind != DAMAGED:
            found = check.damage
            with suppress(OSError, ArchiveError), repository.writing(branch.key):
                _heal(repository, branch)
            check = BranchCheck(repository, branch)
            report.healed += [damage for damage in found if damage not in check.damage]
        report.damaged += check.damage
        report.snapshots += check.snapshots
        checked |= check.frames
        if not check.damage:
            with suppress(OSError):
                _check_spare(repository, branch, checked, report)
    if not report.damaged:
        with suppress(OSError):
            _tidy(repository, checked, report)
    return report


class BranchCheck:
    """Reads a whole line of snapshots, decompressing each frame once."""

    def __init__(
        self,
        repository: Repository,
        branch: Branch,
        tip: str | None = None,
        known: str | None = None,
    ) -> None:
        """With `known`, only the snapshots after that one are checked."""
        self.repository, self.branch = repository, branch
        self.snapshots = 0
        self.frames: set[str] = set()
        self._causes: dict[str, list[str]] = {}
        self._groups: dict[str, list[Frame]] = {}
        self._sound: set[tuple[str, str]] = set()
        self._hashes: dict[str, list[tuple[Frame, hashlib._Hash | str]]] = {}
        history: list[StoredSnapshot] = []
        try:
            tip = tip or repository.tip(branch)
            if tip is None:
                raise DamagedError(f"{branch.ref} is missing")
            if branch.kind == DAMAGED:
                raise DamagedError(f"history that could not be repaired lies on {branch.name}")
            for snapshot in snapshots.history(repository, branch, tip):
                if snapshot.id == known:
                    break
                history.append(snapshot)
            if branch.kind != SESSIONS:
                history = []
                for oid, _ in reach.walk(repository, tip, {known or ""}):
                    self.frames.add(oid)
                documents.read(repository, branch, tip)
        except DamagedError as error:
            self._causes[error.cause] = []
        while history:
            self._check(history.pop())

    @property
    def damage(self) -> list[Damage]:
        return [Damage(self.branch.kind, self.branch.key, *found) for found in self._causes.items()]

    def _check(self, snapshot: StoredSnapshot) -> None:
        self.snapshots += 1
        try:
            snapshot.compactions  # noqa: B018
            if snapshot.manifest["session"] != self.branch.key:
                raise DamagedError("a snapshot of another session is on this branch")
            for name, file in snapshot.files.items():
                if name != MAIN and not folders.is_side_name(name):
                    raise DamagedError(f"a snapshot names a file outside the session: {name!r}")
                if (file.tree, file.state["sha256"]) not in self._sound:
                    self._check_file(name, file)
        except DamagedError as error:
            self._causes.setdefault(error.cause, []).append(snapshot.id)

    def _check_file(self, name: str, file: StoredFile) -> None:
        listed = frames.load(self.repository, file.tree, self._groups)
        hashes = self._hashes.setdefault(name, [])
        shared = min(len(hashes), len(listed))
        shared = next(
            (
                i
                for i in range(shared)
                if hashes[i][0] is not listed[i] and hashes[i][0] != listed[i]
            ),
            shared,
        )
        del hashes[shared:]
        digest = hashes[-1][1] if hashes else hashlib.sha256()
        for frame in listed[shared:]:
            self.frames.add(frame.blob)
            if not isinstance(digest, str):
                digest = self._extended(digest, frame)
            hashes.append((frame, digest))
        if isinstance(digest, str):
            raise DamagedError(digest)
        length = listed[-1].end if listed else 0
        if (length, digest.hexdigest()) != (file.state["bytes"], file.state["sha256"]):
            raise DamagedError(f"{name} does not match its SHA-256")
        self._sound.add((file.tree, file.state["sha256"]))

    def _extended(self, digest: hashlib._Hash, frame: Frame) -> hashlib._Hash | str:
        """The hash after one more frame, or what is wrong with that frame."""
        digest = digest.copy()
        try:
            digest.update(frames.content(self.repository, frame))
        except DamagedError as error:
            return error.cause
        sound = digest.hexdigest().startswith(frame.check)
        return digest if sound else f"frame {frame.blob} does not match the file's SHA-256"


def _heal(repository: Repository, branch: Branch) -> None:
    repository.restore_structure(branch)
    if branch.kind != SESSIONS:
        return
    history = list(snapshots.history(repository, branch))
    manifest = history[0].manifest if history else None
    path = manifest and folders.locate(branch.key, manifest["source"])
    if not manifest or not path:
        return
    live = {MAIN: path, **folders.side_files(path, manifest["plans"])}
    tried: set[Frame] = set()
    for snapshot in history:
        for name, file in snapshot.files.items():
            listed = set(frames.load(repository, file.tree))
            if name in live and not listed <= tried:
                tried |= listed
                with system.open_regular(live[name]) as source:
                    ingest.heal(repository, source, file)


def _check_spare(repository: Repository, branch: Branch, checked: set[str], report: Report) -> None:
    with repository.writing(branch.key):
        tip = repository.tip(branch)
        needed = (
            {oid for oid, item in reach.walk(repository, tip, set()) if item is not None}
            if tip
            else set()
        )
        checked |= needed
        items, spare_tip = spare.read(repository.root, branch)
        if spare_tip != tip or not needed <= {item.id.decode() for item in items}:
            reach.renew_spare(repository, branch)
            report.notes.append(f"Renewed the spare copy of {branch.name}.")


def _repair_scaffolding(repository: Repository, report: Report) -> None:
    rewritten = [] if repository.origin else [branches.ORIGIN_FILE]
    repository.create()
    rewritten += repository.write_scaffolding()
    report.notes += [f"Rewrote {name}." for name in rewritten]
    with repository.home.lock("forget"), suppress(DamagedError):
        forgotten.enforce(repository)


def _tidy(repository: Repository, checked: set[str], report: Report) -> None:
    """Clear what killed writers left. Only objects that are both unneeded and unreadable go."""
    objects = repository.objects
    broken = [oid for oid in objects.loose() if oid not in checked and not objects.is_sound(oid)]
    with suppress(BusyError), repository.home.lock("archive", patience=1):
        shutil.rmtree(objects.staging, ignore_errors=True)
        for oid in broken:
            if not objects.is_sound(oid):
                system.remove(objects.path(oid))
                report.notes.append(f"Removed the unreadable object {oid}, which nothing needs.")
