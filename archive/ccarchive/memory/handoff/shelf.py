"""Where handoffs wait: a document per session and machine. Its fields are the archive's format."""

from __future__ import annotations

import os
import time
from typing import Any, NamedTuple

from ccarchive.base.projects import Project
from ccarchive.store import branches, documents
from ccarchive.store.branches import HANDOFFS, Branch
from ccarchive.store.repository import Repository


class Waiting(NamedTuple):
    id: str
    time: float
    project: Project
    record: dict[str, object]  # the handoff, as JSON
    file: str | None
    automatic: bool  # the guard left it

    @classmethod
    def new(
        cls, record: dict[str, object], project: Project, file: str | None, automatic: bool
    ) -> Waiting:
        return cls(os.urandom(8).hex(), time.time(), project, record, file, automatic)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Waiting:
        return cls(
            id=stored["id"],
            time=stored["time"],
            project=Project.from_row(stored["project"]),
            record=stored["record"],
            file=stored["file"],
            automatic=stored["automatic"],
        )

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "time": self.time,
            "project": self.project.to_row(),
            "record": self.record,
            "file": self.file,
            "automatic": self.automatic,
        }


def put(repository: Repository, session: str, waiting: Waiting) -> None:
    with repository.writing(session):
        _, taken = _read(repository, repository.own(HANDOFFS, session))
        _write(repository, session, waiting, taken)


def own(repository: Repository, session: str) -> Waiting | None:
    return _read(repository, repository.own(HANDOFFS, session))[0]


def everything(repository: Repository) -> list[tuple[Branch, Waiting]]:
    """All that no session has taken, on this machine or another."""
    found, all_taken = [], set()
    for branch in branches.of_kind(repository.root, HANDOFFS):
        waiting, taken = _read(repository, branch)
        all_taken.update(taken)
        if waiting:
            found.append((branch, waiting))
    return [(branch, waiting) for branch, waiting in found if waiting.id not in all_taken]


def mark_taken(repository: Repository, session: str, done: Waiting) -> None:
    """Another machine's document cannot be changed, so the id is noted in this machine's."""
    with repository.writing(session, patience=5):
        waiting, taken = _read(repository, repository.own(HANDOFFS, session))
        if waiting and waiting.id == done.id:
            waiting = None
        _write(repository, session, waiting, [*taken, done.id])


def _read(repository: Repository, branch: Branch) -> tuple[Waiting | None, list[str]]:
    document = documents.read(repository, branch)
    taken = document.get("taken", [])
    if not document.get("waiting"):
        return None, taken
    return Waiting.from_json(document["waiting"]), taken


def _write(repository: Repository, session: str, waiting: Waiting | None, taken: list[str]) -> None:
    document = {"waiting": waiting and waiting.to_json(), "taken": taken}
    documents.write(repository, HANDOFFS, session, document)
