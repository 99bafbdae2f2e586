"""A snapshot is a commit: a manifest, the transcript's frames, and those of its side files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from ccarchive.base.errors import DamagedError, NotFoundError
from ccarchive.store import branches, frames, sides, trees
from ccarchive.store.branches import Branch, require_format
from ccarchive.store.manifest import MAIN, CompactionState, Manifest
from ccarchive.store.model import BLOB, Commit, RawObject
from ccarchive.store.repository import Repository
from ccarchive.store.sides import StoredFile as StoredFile
from ccarchive.store.trees import COMPACTIONS, MANIFEST


class StoredSnapshot:
    def __init__(self, repository: Repository, branch: Branch, commit: Commit) -> None:
        self.repository, self.branch, self.commit = repository, branch, commit
        self.id, self.tree = commit.id, commit.tree

    @property
    def identity(self) -> str:
        return self.commit.identity

    @property
    def altered(self) -> bool:
        return any(file.state.get("erased") for file in self.files.values())

    @cached_property
    def entries(self) -> dict[str, tuple[int, str]]:
        return self.repository.objects.entries(self.tree)

    @cached_property
    def manifest(self) -> Manifest:
        manifest: Manifest = self.repository.objects.json(self._entry(MANIFEST))
        require_format(manifest.get("format"), f"Snapshot {self.id[:8]}")
        return manifest

    @cached_property
    def compactions(self) -> list[CompactionState]:
        if COMPACTIONS not in self.entries:
            return []
        return list(self.repository.objects.json(self._entry(COMPACTIONS)))

    @cached_property
    def side_lists(self) -> sides.Lists:
        return sides.read(self.repository.objects, self.entries)

    @cached_property
    def side_files(self) -> dict[str, StoredFile]:
        found = {}
        for listed in self.side_lists.values():
            found.update(listed.files)
        return dict(sorted(found.items()))

    @property
    def main(self) -> StoredFile:
        return StoredFile(self.manifest["transcript"], self._entry(MAIN))

    @property
    def files(self) -> dict[str, StoredFile]:
        return {MAIN: self.main, **self.side_files}

    def file(self, name: str) -> StoredFile | None:
        if name == MAIN:
            return self.main
        return self.side_files.get(name)

    def read(self, file: StoredFile) -> Iterator[bytes]:
        stored = frames.load(self.repository, file.tree)
        return frames.read_whole(self.repository, stored, file.state["sha256"])

    def require_readable(self) -> None:
        """It can say what it holds. Its frames are not looked at."""
        _ = self.files, self.compactions

    def is_readable(self) -> bool:
        try:
            self.require_readable()
        except DamagedError:
            return False
        return True

    def is_whole(self) -> bool:
        return self.is_readable() and all(map(self.is_sound, self.files))

    def is_sound(self, file: str = MAIN, sound: set[str] | None = None) -> bool:
        """Whether it has this file whole. `sound` remembers the frames seen."""
        if sound is None:
            sound = set()
        try:
            stored = self.file(file)
            if stored is None:
                return False
            for frame in reversed(frames.load(self.repository, stored.tree)):
                if frame.blob not in sound:
                    frames.stored(self.repository, frame)
                    sound.add(frame.blob)
        except DamagedError:
            return False
        return True

    def _entry(self, name: str) -> str:
        if name not in self.entries:
            raise DamagedError(f"snapshot {self.id[:8]} has no {name}")
        return self.entries[name][1]


def history(
    repository: Repository, branch: Branch, tip: str | None = None
) -> Iterator[StoredSnapshot]:
    """Newest first."""
    for commit in repository.commits(tip or repository.tip(branch)):
        yield StoredSnapshot(repository, branch, commit)


def readable_history(
    repository: Repository, branch: Branch, tip: str | None = None
) -> Iterator[StoredSnapshot]:
    """As much of `history` as damage leaves."""
    with suppress(DamagedError):
        yield from filter(StoredSnapshot.is_readable, history(repository, branch, tip))


def latest(repository: Repository, branch: Branch) -> StoredSnapshot | None:
    return next(history(repository, branch), None)


def newest_sound(repository: Repository, branch: Branch, file: str = MAIN) -> StoredSnapshot | None:
    sound: set[str] = set()
    for snapshot in readable_history(repository, branch):
        if snapshot.is_sound(file, sound):
            return snapshot
    return None


def rewritten(
    snapshot: StoredSnapshot,
    parent: str | None,
    manifest: Manifest,
    files: Mapping[str, StoredFile],
) -> str:
    """A commit to take a snapshot's place; its own id if nothing differs."""
    objects = snapshot.repository.objects
    if manifest == snapshot.manifest and files == snapshot.files:
        return objects.recommit(snapshot.commit, snapshot.tree, parent)
    builder = trees.Builder(objects, snapshot.side_lists)
    tree = builder.put(manifest, files, snapshot.compactions)
    return objects.recommit(snapshot.commit, tree, parent, trees.subject(manifest))


def with_prefix(repository: Repository, prefix: str) -> list[StoredSnapshot]:
    """The snapshots whose commit ids begin so. One that no branch holds does not count."""
    found = []
    for oid in repository.objects.with_prefix(prefix):
        try:
            commit = repository.objects.read_commit(oid)
            session = StoredSnapshot(repository, Branch("", "", ""), commit).manifest["session"]
        except DamagedError:
            continue  # no commit, or no snapshot
        for snapshot in _on_any_line(repository, session):
            if snapshot.id == oid:
                found.append(snapshot)
                break
    return found


def with_manifest(repository: Repository, manifest: bytes) -> tuple[StoredSnapshot, StoredSnapshot]:
    """The snapshot that has this manifest, and the latest on its line."""
    blob = RawObject(BLOB, manifest).id
    for snapshot in _on_any_line(repository, repository.objects.json(blob)["session"]):
        if snapshot.entries[MANIFEST][1] == blob:
            return snapshot, latest(repository, snapshot.branch) or snapshot
    raise NotFoundError("No branch holds this snapshot.")


def _on_any_line(repository: Repository, session: str) -> Iterable[StoredSnapshot]:
    for branch in branches.with_key(repository.root, branches.SESSIONS, session):
        with suppress(DamagedError):
            yield from history(repository, branch)
