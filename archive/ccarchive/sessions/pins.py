"""Pins: words that go back to the model after every compaction, for a session or a project."""

from __future__ import annotations

import hashlib
import os
from typing import Any, NamedTuple

from ccarchive.base import times
from ccarchive.base.errors import AmbiguousError, BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import encodable
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import erased
from ccarchive.sessions.rules.moves import Moves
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
    def session(self) -> str | None:
        """None for a project's pin."""
        if self.key.startswith(_PROJECT):
            return None
        return self.key

    @classmethod
    def from_row(cls, row: list[str], key: str) -> Pin:
        identifier, text, time = row
        return cls(id=identifier, text=text, time=time, key=key)

    def to_row(self) -> list[str]:
        return [self.id, self.text, self.time]


def project_keys(repository: Repository, project: Project) -> list[str]:
    moves, keys = Moves.load(repository.home), set()
    for branch in branches.of_kind(repository.root, PINS):
        if branch.key.startswith(_PROJECT):
            document = documents.read(repository, branch)
            written = times.stamp(document["written"] / 1e9)
            recorded = moves.current(Project.from_row(document["project"]), written)
            if project.is_home_of(recorded, branch.origin != repository.origin):
                keys.add(branch.key)
    return sorted(keys)


def active(repository: Repository, project: Project, sessions: list[str]) -> list[Pin]:
    """Oldest first."""
    pinned = {branch.key for branch in branches.of_kind(repository.root, PINS)}
    keys = project_keys(repository, project) + sorted(pinned.intersection(sessions))
    return sorted(
        (pin for key in keys for pin in of_key(repository, key)), key=lambda pin: pin.time
    )


def in_view(home: Home, project: Project, session: str) -> list[Pin]:
    """Outside a session, the pins of all of the project's sessions are in view."""
    repository = Repository(home)
    if session:
        return active(repository, project, [session])
    sessions = []
    for branch in branches.of_kind(repository.root, PINS):
        if any(entry.is_in(project) for entry in catalog.matching(home, branch.key)):
            sessions.append(branch.key)
    return active(repository, project, sessions)


def of_key(repository: Repository, key: str) -> list[Pin]:
    found = documents.from_every_origin(repository, PINS, key)
    removed = _removed(found)
    pins = [Pin.from_row(row, key) for document in found for row in document["pins"]]
    return [pin for pin in pins if pin.id not in removed]


def add(repository: Repository, text: str, project: Project, session: str = "") -> Pin:
    text = erased.masked(repository, encodable(text).strip())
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
        _write(repository, key, project, added=pin)
    return pin


def may_inherit(home: Home, session: str) -> bool:
    """A quick look, which spares reading the session where no handoff was ever made."""
    if not session or not branches.stamps(home.repository, branches.HANDOFFS):
        return False
    return bool(branches.with_key(home.repository, branches.SESSIONS, session))


def inherited(repository: Repository, texts: list[str], session: str) -> list[Pin]:
    """Texts that a handoff brought, as pins of that session, unless they were removed there."""
    if not texts:
        return []
    removed = _removed(documents.from_every_origin(repository, PINS, session))
    found = []
    for text in texts:
        identifier = hashlib.sha256(encodable(text).encode()).hexdigest()[:6]
        if identifier not in removed:
            found.append(Pin(identifier, text, "", session))
    return found


def _removed(found: list[dict[str, Any]]) -> set[str]:
    return {pin for document in found for pin in document["removed"]}


def remove(home: Home, name: str, project: Project, listed: list[Pin]) -> Pin:
    """One of those listed, by its id or by its text."""
    repository = Repository(home)
    found = [pin for pin in listed if name in (pin.id, pin.text)]
    found = found or [pin for pin in listed if name and pin.id.startswith(name)]
    if not found:
        raise NotFoundError(
            f"No pin here is called {name!r}. `ccarchive pin list` shows their ids."
        )
    if len(found) > 1:
        raise AmbiguousError(repr(name), {pin.id: pin.text[:60] for pin in found})
    with repository.writing(found[0].key):
        _write(repository, found[0].key, project, removed=found[0].id)
    return found[0]


def _write(
    repository: Repository,
    key: str,
    project: Project,
    added: Pin | None = None,
    removed: str = "",
) -> None:
    old = documents.read(repository, repository.own(PINS, key)) or {"pins": [], "removed": []}
    rows = [row for row in old["pins"] if Pin.from_row(row, key).id != removed]
    if added:
        rows.append(added.to_row())
    if removed:
        old["removed"].append(removed)
    document = {"project": project.to_row(), "pins": rows, "removed": old["removed"]}
    documents.write(repository, PINS, key, document)
