"""Small JSON documents (pins, handoffs, what was forgotten), each on a branch per origin."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from ccarchive.base.errors import DamagedError
from ccarchive.store import branches
from ccarchive.store.branches import FORMAT, Branch, require_format
from ccarchive.store.repository import Repository

DOCUMENT = "document.json"


def read(repository: Repository, branch: Branch, tip: str | None = None) -> dict[str, Any]:
    """Empty if the branch does not exist."""
    tip = tip or repository.tip(branch)
    if tip is None:
        return {}
    entries = repository.objects.entries(repository.objects.read_commit(tip).tree)
    if DOCUMENT not in entries:
        raise DamagedError(f"{branch.name} holds no document")
    document: dict[str, Any] = repository.objects.json(entries[DOCUMENT][1])
    require_format(document.get("format"), branch.name)
    return document


def newest_readable(repository: Repository, branch: Branch) -> dict[str, Any]:
    with suppress(DamagedError):
        for commit in repository.commits(repository.tip(branch)):
            with suppress(DamagedError):
                return read(repository, branch, commit.id)
    return {}


def from_every_origin(repository: Repository, kind: str, key: str) -> list[dict[str, Any]]:
    return [read(repository, branch) for branch in branches.with_key(repository.root, kind, key)]


def write(repository: Repository, kind: str, key: str, document: dict[str, Any]) -> None:
    """The caller holds the lock on `key`."""
    branch = repository.own(kind, key)
    # `written` makes the tree unique: `forget` names commits by their trees.
    blob = repository.objects.put_json({**document, "format": FORMAT, "written": time.time_ns()})
    tree = repository.objects.put_tree({DOCUMENT: blob})[1]
    parent = repository.tip(branch)
    repository.move(branch, repository.objects.commit(tree, parent, f"{kind}: {key}", time.time()))
