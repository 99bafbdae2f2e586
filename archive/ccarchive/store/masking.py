"""The same history with a mask over some of its bytes. Frames keep their edges, and no clock is
read, so every machine arrives at the same result."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Protocol

from ccarchive.store import documents, frames, snapshots, stretches
from ccarchive.store.branches import Branch
from ccarchive.store.frames import Frame
from ccarchive.store.manifest import MAIN
from ccarchive.store.model import Commit
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile, StoredSnapshot

Run = tuple[Frame, ...]


class Mask(Protocol):
    def mask(self, lines: bytes) -> bytes:
        """Of the same length, with the same line ends."""

    def mask_title(self, title: str) -> str: ...


def masked_tip(
    repository: Repository, branch: Branch, tip: str, mask: Mask, known: str | None = None
) -> str:
    """`tip` itself if nothing is to be masked. No ref moves. `known` is a commit that is clean."""
    if not stretches.has_words(branch):
        return tip
    commits = list(takewhile(lambda commit: commit.id != known, repository.commits(tip)))
    if not commits:
        return tip
    masker = _Masker(repository, branch, mask)
    parent = commits[-1].parent
    if parent and branch.kind in stretches.SNAPSHOT_KINDS:
        masker.trust(repository.objects.read_commit(parent))
    for commit in reversed(commits):
        if branch.kind in stretches.DOCUMENT_KINDS:
            parent = masker.document(commit, parent)
        else:
            parent = masker.snapshot(commit, parent)
    return parent or tip


class _Masker:
    """Snapshots share most of their frames, so it remembers what became of each."""

    def __init__(self, repository: Repository, branch: Branch, mask: Mask) -> None:
        self.repository, self.branch, self.mask = repository, branch, mask
        self.runs = stretches.Runs(repository)
        self.is_clean: dict[Run, bool] = {}
        self.new_runs: dict[Run, tuple[list[Frame], hashlib._Hash]] = {}
        self.new_trees: dict[str, tuple[str, str]] = {}  # by the old tree: the tree and SHA-256

    def trust(self, commit: Commit) -> None:
        for file in StoredSnapshot(self.repository, self.branch, commit).files.values():
            self.new_trees[file.tree] = (file.tree, file.state["sha256"])

    def document(self, commit: Commit, parent: str | None) -> str:
        objects, tree = self.repository.objects, commit.tree
        old = documents.read(self.repository, self.branch, commit.id)
        new = self._strings(old)
        if new != old:
            (name,) = objects.entries(tree)
            tree = objects.put_tree({name: objects.put_json(new)})[1]
        return objects.recommit(commit, tree, parent)

    def snapshot(self, commit: Commit, parent: str | None) -> str:
        old = StoredSnapshot(self.repository, self.branch, commit)
        files = {name: self._file(file) for name, file in old.files.items()}
        manifest = old.manifest.copy()
        manifest["title"] = self.mask.mask_title(manifest["title"])
        manifest["transcript"] = files[MAIN].state
        return snapshots.rewritten(old, parent, manifest, files)

    def _strings(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.mask.mask_title(value)  # a handoff shortens what it quotes
        if isinstance(value, list):
            return [self._strings(item) for item in value]
        if isinstance(value, dict):
            return {self._strings(key): self._strings(item) for key, item in value.items()}
        return value

    def _file(self, file: StoredFile) -> StoredFile:
        if file.tree not in self.new_trees:
            self.new_trees[file.tree] = self._tree(file)
        state = file.state.copy()
        tree, state["sha256"] = self.new_trees[file.tree]
        if tree != file.tree:
            state["erased"] = True
        return StoredFile(state, tree)

    def _tree(self, file: StoredFile) -> tuple[str, str]:
        runs = []
        for run in self.runs.of(file.tree):
            runs.append(run)
            if run not in self.is_clean:
                data = self.runs.read(run)
                self.is_clean[run] = self.mask.mask(data) == data
        if all(self.is_clean[run] for run in runs):
            return file.tree, file.state["sha256"]
        # A frame's name holds the hash of all before it, so clean frames are renamed too.
        listed: list[Frame] = []
        digest = hashlib.sha256()
        for run in runs:
            if run not in self.new_runs:
                digest = digest.copy()
                self.new_runs[run] = (list(self._frames(run, digest)), digest)
            renewed, digest = self.new_runs[run]
            listed += renewed
        return frames.put_tree(self.repository, listed), digest.hexdigest()

    def _frames(self, run: Run, digest: hashlib._Hash) -> Iterator[Frame]:
        old = new = self.runs.read(run)
        if not self.is_clean[run]:
            new = self.mask.mask(old)
        for frame in run:
            part = slice(frame.start - run[0].start, frame.end - run[0].start)
            blob = frame.blob
            if new[part] != old[part]:
                blob = frames.store(self.repository, new[part])
            digest.update(new[part])
            yield frame._replace(check=frames.check_of(digest), blob=blob)
