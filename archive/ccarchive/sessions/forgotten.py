"""The record of what was forgotten, and making the repository obey it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ccarchive.base import system, times
from ccarchive.base.text import file_name
from ccarchive.store import branches, documents
from ccarchive.store.branches import FORGOTTEN, Branch
from ccarchive.store.repository import Repository

UNFINISHED = "state/forgetting"


def is_forgotten(repository: Repository, session: str, transcript: str = "") -> bool:
    records = documents.from_every_origin(repository, FORGOTTEN, session)
    lifted = {order for record in records for order in record["lifted"]}
    return any(order["id"] not in lifted for record in records for order in record["orders"])


def lift(repository: Repository, session: str) -> None:
    """Archive a session again from now on. What was forgotten stays forgotten."""
    records = documents.from_every_origin(repository, FORGOTTEN, session)
    lifted = [order["id"] for record in records for order in record["orders"]]
    documents.write(repository, FORGOTTEN, session, {**_own(repository, session), "lifted": lifted})


def order(repository: Repository, key: str, trees: Iterable[str]) -> None:
    """Record that the commits with these trees are to go, here and on every other machine."""
    with repository.writing(key):
        begin(repository, [key])
        record = _own(repository, key)
        new = {"id": os.urandom(8).hex(), "time": times.stamp(), "trees": sorted(trees)}
        documents.write(repository, FORGOTTEN, key, {**record, "orders": [*record["orders"], new]})


def condemned(repository: Repository, key: str) -> set[str]:
    records = documents.from_every_origin(repository, FORGOTTEN, key)
    return {tree for record in records for tree in trees_in(record)}


def trees_in(record: dict[str, Any]) -> set[str]:
    return {tree for order in record["orders"] for tree in order["trees"]}


def begin(repository: Repository, keys: Iterable[str]) -> None:
    """Leave word for the next run, in case this one is killed before `enforce` is done."""
    for key in keys:
        repository.home.save(f"{UNFINISHED}/{file_name(key)}", key, durable=True)


def enforce(repository: Repository) -> int:
    """Remove the condemned commits and every trace of their bytes. Returns the bytes freed."""
    import shutil

    from ccarchive.base import health
    from ccarchive.base.text import from_file_name
    from ccarchive.store import reach

    home = repository.home
    markers = [entry for entry in system.listing(home.path(UNFINISHED)) if "." not in entry.name]
    keys = {from_file_name(entry.name) for entry in markers}
    if not keys:
        return 0
    for key in keys:
        with repository.writing(key):
            for branch in holding(repository, key):
                _rewrite(repository, branch)
    needed = reach.mark(repository, set())
    # Readers fill the cache under this lock, so none can put back what is being deleted.
    with home.lock("cache"), repository.exclusive():
        freed = reach.delete_all_but(repository, reach.mark(repository, needed))
        for folder in ("cache", "sync/quarantine", *(f"restored/{file_name(key)}" for key in keys)):
            if os.path.isdir(home.path(folder)):
                shutil.rmtree(home.path(folder))
        health.forget(home, keys)
        for entry in markers:
            system.remove(entry.path)
    return freed


def holding(repository: Repository, key: str) -> list[Branch]:
    kinds = [kind for kind in branches.KINDS if kind != FORGOTTEN]
    return [branch for kind in kinds for branch in branches.with_key(repository.root, kind, key)]


def _rewrite(repository: Repository, branch: Branch) -> None:
    from ccarchive.store import reach, spare

    tip = repository.tip(branch)
    rest = None
    if tip and branch.kind != branches.DAMAGED:
        rest = reach.without(repository, tip, condemned(repository, branch.key))
    if rest is None:
        repository.delete(branch)
    elif rest != tip:
        spare.delete(repository.root, branch)
        repository.write_ref(branch.ref, rest)
        reach.renew_spare(repository, branch)


def _own(repository: Repository, key: str) -> dict[str, Any]:
    record = documents.read(repository, repository.own(FORGOTTEN, key))
    return record or {"orders": [], "lifted": []}
