"""Reading all that a branch has ever held, each byte once, in stretches of whole lines."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from ccarchive.store import documents, frames, snapshots
from ccarchive.store.branches import DAMAGED, HANDOFFS, PINS, SESSIONS, Branch
from ccarchive.store.frames import Frame
from ccarchive.store.repository import Repository

SNAPSHOT_KINDS = (SESSIONS, DAMAGED)
DOCUMENT_KINDS = (PINS, HANDOFFS)  # the other documents hold nobody's words


class Stretch(NamedTuple):
    file: str  # for a document, the kind of its branch
    first_line: int
    data: bytes


def has_words(branch: Branch) -> bool:
    return branch.kind in (*SNAPSHOT_KINDS, *DOCUMENT_KINDS)


def branches_with_words(repository: Repository) -> list[Branch]:
    return list(filter(has_words, repository.all_branches()))


def of_branch(repository: Repository, branch: Branch, tip: str) -> Iterator[Stretch]:
    """The newest first. A document comes as one line of JSON."""
    if branch.kind in DOCUMENT_KINDS:
        for commit in repository.commits(tip):
            document = documents.read(repository, branch, commit.id)
            yield Stretch(branch.kind, 1, json.dumps(document).encode() + b"\n")
        return
    runs = Runs(repository)
    seen: set[object] = set()
    for snapshot in snapshots.history(repository, branch, tip):
        for name, file in snapshot.files.items():
            if file.tree in seen:
                continue
            seen.add(file.tree)
            line = 1
            for run in runs.of(file.tree):
                if run not in seen:
                    seen.add(run)
                    yield Stretch(name, line, runs.read(run))
                line = run[-1].newlines + 1


class Runs:
    """Groups a file's frames so that no line is divided. Only a very long line spans frames."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._subtrees: dict[str, list[Frame]] = {}
        self._ends_line: dict[str, bool] = {}
        self._last_read = ("", b"")

    def of(self, tree: str) -> Iterator[tuple[Frame, ...]]:
        run: list[Frame] = []
        for frame in frames.load(self._repository, tree, self._subtrees):
            run.append(frame)
            if frame.blob not in self._ends_line:
                self._ends_line[frame.blob] = self._content(frame).endswith(b"\n")
            if self._ends_line[frame.blob]:
                yield tuple(run)
                run = []
        if run:
            yield tuple(run)

    def read(self, run: tuple[Frame, ...]) -> bytes:
        return b"".join(map(self._content, run))

    def _content(self, frame: Frame) -> bytes:
        if self._last_read[0] != frame.blob:
            self._last_read = (frame.blob, frames.content(self._repository, frame))
        return self._last_read[1]
