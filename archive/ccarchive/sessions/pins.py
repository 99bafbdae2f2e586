"""Pins: words that go back to the model after every compaction, for a session or a project."""

from __future__ import annotations

import hashlib
import os
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.errors import AmbiguousError, BadInputError, NotFoundError
from ccarchive.base.projects import Project
from ccarchive.base.text import encodable
from ccarchive.store import branches, documents
from ccarchive.store.branches import PINS
from ccarchive.store.repository import Repository

MAX_LENGTH = 4000
_PROJECT = "project."


class Pin(NamedTuple):
    id: str
    text: str
    time: str
    key: str

    @property
    def scope(self) -> str:
        return "project" if self.key.startswith(_PROJECT) else "session"


def project_keys(repository: Repository, project: Project) -> list[str]:
    keys: dict[str, None] = {}
    for branch in branches.of_kind(repository.root, PINS):
        if branch.key.startswith(_PROJECT):
            recorded = Project(*documents.read(repository, branch)["project"])
            if project.is_home_of(recorded, branch.origin != repository.origin):
                keys[branch.key] = None
    return list(keys)


def active(repository: Repository, project: Project, sessions: list[str]) -> list[Pin]:
    """Oldest first."""
    pinned = {branch.key for branch in branches.of_kind(repository.root, PINS)}
    keys = project_keys(repository, project) + sorted(pinned.intersection(sessions))
    return sorted(
        (pin for key in keys for pin in of_key(repository, key)), key=lambda pin: pin.time
    )


def of_key(repository: Repository, key: str) -> list[Pin]:
    found = documents.from_every_origin(repository, PINS, key)
    removed = {pin for document in found for pin in document["removed"]}
    pins = [Pin(*pin, key) for document in found for pin in document["pins"]]  # type: ignore[call-arg]
    return [pin for pin in pins if pin.id not in removed]


def add(repository: Repository, text: str, project: Project, session: str = "") -> Pin:
    text = encodable(text).strip()
    if not 0 < len(text) <= MAX_LENGTH:
        raise BadInputError(
            f"A pin holds 1 to {MAX_LENGTH:,} characters, and this has {len(text):,}. "
            "Longer text belongs in CLAUDE.md."
        )
    key = session or _PROJECT + hashlib.sha256(os.fsencode(project.root)).hexdigest()[:16]
    with repository.writing(key):
        if same := [pin for pin in of_key(repository, key) if pin.text == text]:
            return same[0]
        pin = Pin(os.urandom(3).hex(), text, times.stamp(), key)
        _write(repository, key, project, added=[pin])
    return pin


def remove(repository: Repository, name: str, project: Project, sessions: list[str]) -> Pin:
    """By its id, or by its text."""
    listed = active(repository, project, sessions)
    found = [pin for pin in listed if name in (pin.id, pin.text)]
    found = found or [pin for pin in listed if name and pin.id.startswith(name)]
    if not found:
        raise NotFoundError(
            f"No pin here is called {name!r}. `ccarchive pin list` shows their ids."
        )
    if len(found) > 1:
        raise AmbiguousError(repr(name), [f"{pin.id}  {pin.text[:60]}" for pin in found])
    with repository.writing(found[0].key):
        _write(repository, found[0].key, project, removed=found[0].id)
    return found[0]


def _write(
    repository: Repository,
    key: str,
    project: Project,
    added: list[Pin] | None = None,
    removed: str = "",
) -> None:
    old = documents.read(repository, repository.own(PINS, key)) or {"pins": [], "removed": []}
    document = {
        "project": project,
        "pins": [pin for pin in old["pins"] if pin[0] != removed]
        + [pin[:3] for pin in added or []],
        "removed": old["removed"] + ([removed] if removed else []),
    }
    documents.write(repository, PINS, key, document)
