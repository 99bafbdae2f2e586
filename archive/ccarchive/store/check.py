"""Checking a branch: every object, every frame, and the hash of every file."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from ccarchive.base.errors import DamagedError
from ccarchive.store import documents, frames, reach, snapshots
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


class _Step(NamedTuple):
    """A file up to the end of a frame: its hash, or else the first thing wrong with it."""

    frame: Frame
    digest: hashlib._Hash
    problem: str


class BranchCheck:
    """Reads a whole line of snapshots, decompressing each frame once."""

    def __init__(
        self,
        repository: Repository,
        branch: Branch,
        tip: str | None = None,
        known: str | None = None,
        *,
        is_side_name: Callable[[str], bool],
    ) -> None:
        """With `known`, only the snapshots after that one are checked."""
        self.repository, self.branch, self._is_side_name = repository, branch, is_side_name
        self.snapshots = 0
        self._causes: dict[str, list[str]] = {}
        self._groups: dict[str, list[Frame]] = {}
        self._sound: set[tuple[str, str, str]] = set()
        self._steps: dict[str, list[_Step]] = {}
        self._waiting: list[StoredSnapshot] = []
        try:
            self._follow(tip or repository.tip(branch), known)
        except DamagedError as error:
            self._causes[error.cause] = []
        while self._waiting:
            self._check(self._waiting.pop())

    @property
    def damage(self) -> list[Damage]:
        return [Damage(self.branch.kind, self.branch.key, *found) for found in self._causes.items()]

    def _follow(self, tip: str | None, known: str | None) -> None:
        if tip is None:
            raise DamagedError(f"{self.branch.ref} is missing")
        if self.branch.kind == DAMAGED:
            raise DamagedError(f"history that could not be repaired lies on {self.branch.name}")
        if self.branch.kind != SESSIONS:
            list(reach.walk(self.repository, tip, {known or ""}))
            documents.read(self.repository, self.branch, tip)
            return
        for snapshot in snapshots.history(self.repository, self.branch, tip):
            if snapshot.id == known:
                break
            self._waiting.append(snapshot)

    def _check(self, snapshot: StoredSnapshot) -> None:
        self.snapshots += 1
        try:
            # Where file names ignore case, one ref may have been written under two spellings.
            if snapshot.manifest["session"].lower() != self.branch.key.lower():
                raise DamagedError("a snapshot of another session is on this branch")
            snapshot.require_readable()
            for name, file in snapshot.files.items():
                if (name, file.tree, file.state["sha256"]) not in self._sound:
                    self._check_file(name, file)
        except DamagedError as error:
            self._causes.setdefault(error.cause, []).append(snapshot.id)

    def _check_file(self, name: str, file: StoredFile) -> None:
        if name != MAIN and not self._is_side_name(name):
            raise DamagedError(f"a snapshot names a file outside the session: {name!r}")
        listed = frames.load(self.repository, file.tree, self._groups)
        steps = self._steps.setdefault(name, [])
        shared = 0
        for step, frame in zip(steps, listed, strict=False):
            if step.frame != frame:
                break
            shared += 1
        del steps[shared:]
        digest, problem = hashlib.sha256(), ""
        if steps:
            _, digest, problem = steps[-1]
        for frame in listed[shared:]:
            digest = digest.copy()
            problem = problem or self._extend(digest, frame)
            steps.append(_Step(frame, digest, problem))
        if problem:
            raise DamagedError(problem)
        if (frames.length(listed), digest.hexdigest()) != (
            file.state["bytes"],
            file.state["sha256"],
        ):
            raise DamagedError(f"{name} does not match its SHA-256")
        self._sound.add((name, file.tree, file.state["sha256"]))

    def _extend(self, digest: hashlib._Hash, frame: Frame) -> str:
        """Returns what is wrong with the frame, if anything."""
        try:
            digest.update(frames.content(self.repository, frame))
        except DamagedError as error:
            return error.cause
        if frames.check_of(digest) != frame.check:
            return f"frame {frame.blob} does not match the file's SHA-256"
        return ""
