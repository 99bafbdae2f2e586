"""A snapshot is a commit: a manifest, the transcript's frames, and those of its side files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from dulwich.objects import Blob, Commit

from ccarchive.base.errors import DamagedError, NotFoundError
from ccarchive.base.text import file_name
from ccarchive.store import branches, frames
from ccarchive.store.branches import Branch, require_format
from ccarchive.store.manifest import MAIN, CompactionState, FileState, Manifest, agent_of
from ccarchive.store.objects import FOLDER
from ccarchive.store.repository import Repository


class StoredFile(NamedTuple):
    state: FileState
    tree: str


class StoredSnapshot:
    def __init__(self, repository: Repository, branch: Branch, commit: Commit) -> None:
        self.repository, self.branch, self.commit = repository, branch, commit
        self.id = commit.id.decode()
        self.tree = commit.tree.decode()

    @cached_property
    def entries(self) -> dict[str, tuple[int, str]]:
        return self.repository.objects.entries(self.tree)

    @cached_property
    def manifest(self) -> Manifest:
        manifest: Manifest = self.repository.objects.json(self._entry("manifest.json"))
        require_format(manifest.get("format"), f"Snapshot {self.id[:8]}")
        return manifest

    @cached_property
    def compactions(self) -> list[CompactionState]:
        if "compactions.json" not in self.entries:
            return []
        return list(self.repository.objects.json(self._entry("compactions.json")))

    @cached_property
    def side_files(self) -> dict[str, StoredFile]:
        if "files.json" not in self.entries:
            return {}
        states = self.repository.objects.json(self._entry("files.json"))
        trees = self.repository.objects.entries(self._entry("files"))
        if set(map(file_name, states)) != set(trees):
            raise DamagedError(f"snapshot {self.id[:8]} lists files that it does not hold")
        return {name: StoredFile(s, trees[file_name(name)][1]) for name, s in states.items()}

    @property
    def main(self) -> StoredFile:
        return StoredFile(self.manifest["transcript"], self._entry(MAIN))

    @property
    def files(self) -> dict[str, StoredFile]:
        return {MAIN: self.main, **self.side_files}

    def file(self, name: str) -> StoredFile | None:
        return self.main if name == MAIN else self.side_files.get(name)

    def read(self, file: StoredFile) -> Iterator[bytes]:
        stored = frames.load(self.repository, file.tree)
        return frames.read_whole(self.repository, stored, file.state["sha256"])

    def _entry(self, name: str) -> str:
        if name not in self.entries:
            raise DamagedError(f"snapshot {self.id[:8]} has no {name}")
        return self.entries[name][1]


def history(
    repository: Repository, branch: Branch, tip: str | None = None
) -> Iterator[StoredSnapshot]:
    """Newest first."""
    for commit in repository.history(tip or repository.tip(branch)):
        yield StoredSnapshot(repository, branch, commit)


def latest(repository: Repository, branch: Branch) -> StoredSnapshot | None:
    return next(history(repository, branch), None)


def write(
    repository: Repository,
    parent: str | None,
    manifest: Manifest,
    files: Mapping[str, StoredFile],
    compactions: list[CompactionState],
) -> str:
    objects = repository.objects
    side = {name: file for name, file in sorted(files.items()) if name != MAIN}
    entries = {"manifest.json": objects.put_json(manifest), MAIN: (FOLDER, files[MAIN].tree)}
    if compactions:
        entries["compactions.json"] = objects.put_json(compactions)
    if side:
        entries["files.json"] = objects.put_json({name: file.state for name, file in side.items()})
        entries["files"] = objects.put_tree(
            {file_name(n): (FOLDER, f.tree) for n, f in side.items()}
        )
    seconds = datetime.fromisoformat(manifest["time"]).timestamp()
    return repository.objects.commit(
        objects.put_tree(entries)[1], parent, _subject(manifest), seconds
    )


def _subject(manifest: Manifest) -> str:
    agent = agent_of(manifest["file"])
    parts = [
        manifest["event"],
        manifest["compaction"],
        manifest["trigger"] and f"({manifest['trigger']})",
        agent and f"of subagent {agent}",
    ]
    event = " ".join(str(part) for part in parts if part)
    return f"{event}: {manifest['session'][:8]} {manifest['title']}".rstrip()


def with_prefix(repository: Repository, prefix: str) -> list[StoredSnapshot]:
    """The snapshots whose commit ids begin so. One that no branch holds does not count."""
    found = []
    for oid in repository.objects.with_prefix(prefix):
        try:
            commit = repository.objects.get(oid, Commit)
            session = StoredSnapshot(repository, Branch("", "", ""), commit).manifest["session"]
        except DamagedError:
            continue  # no commit, or no snapshot
        lines = branches.with_key(repository.root, branches.SESSIONS, session)
        held = (s for branch in lines for s in history(repository, branch) if s.id == oid)
        found += [snapshot for snapshot in [next(held, None)] if snapshot]
    return found


def with_manifest(repository: Repository, manifest: bytes) -> tuple[StoredSnapshot, StoredSnapshot]:
    """The snapshot that has this manifest, and the latest on its line."""
    blob = Blob.from_string(manifest).id.decode()
    session = repository.objects.json(blob)["session"]
    for branch in branches.with_key(repository.root, branches.SESSIONS, session):
        tip = None
        for snapshot in history(repository, branch):
            tip = tip or snapshot
            if snapshot.entries["manifest.json"][1] == blob:
                return snapshot, tip
    raise NotFoundError("No branch holds this snapshot.")
