"""Small JSON documents (pins, handoffs, what was forgotten), each on a branch per origin."""

from __future__ import annotations

import time
from typing import Any

from ccarchive.base.errors import DamagedError
from ccarchive.store import branches
from ccarchive.store.branches import FORMAT, Branch, require_format
from ccarchive.store.repository import Repository

_NAME = "document.json"


def read(repository: Repository, branch: Branch, tip: str | None = None) -> dict[str, Any]:
    """Empty if the branch does not exist."""
    commit = (
        next(repository.history(tip or repository.tip(branch)), None) if branch.origin else None
    )
    if commit is None:
        return {}
    entries = repository.objects.entries(commit.tree.decode())
    if _NAME not in entries:
        raise DamagedError(f"{branch.name} holds no document")
    document: dict[str, Any] = repository.objects.json(entries[_NAME][1])
    require_format(document.get("format"), branch.name)
    return document


def from_every_origin(repository: Repository, kind: str, key: str) -> list[dict[str, Any]]:
    return [read(repository, branch) for branch in branches.with_key(repository.root, kind, key)]


def write(repository: Repository, kind: str, key: str, document: dict[str, Any]) -> None:
    """The caller holds the lock on `key`."""
    branch = repository.own(kind, key)
    # `written` makes the tree unique: `forget` names commits by their trees.
    blob = repository.objects.put_json({**document, "format": FORMAT, "written": time.time_ns()})
    tree = repository.objects.put_tree({_NAME: blob})[1]
    message = f"{kind}: {key[:40]}"
    repository.move(
        branch, repository.objects.commit(tree, repository.tip(branch), message, time.time())
    )
