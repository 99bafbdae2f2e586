"""The record of what was forgotten. It travels with sync, and every machine obeys it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

from ccarchive.base import system, times
from ccarchive.sessions.rules import unfinished
from ccarchive.store import branches, documents, reach, snapshots
from ccarchive.store.branches import FORGOTTEN, SESSIONS, Branch
from ccarchive.store.repository import Repository

_TAIL_BYTES = 1 << 16


class Order(NamedTuple):
    trees: list[str]  # the identities of the commits that the preview counted
    until: str = ""  # the session's last activity: what others hold of it up to then goes too
    before: str = ""  # if it was chosen for its age, the cut-off
    marks: tuple[str, ...] = ()  # what its forks and copies share with it
    id: str = ""
    time: str = ""

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> Order:
        return cls(
            trees=row["trees"],
            until=row.get("until", ""),
            before=row.get("before", ""),
            marks=tuple(row.get("marks", [])),
            id=row["id"],
            time=row["time"],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": self.time,
            "trees": sorted(self.trees),
            "until": self.until,
            "before": self.before,
            "marks": sorted(self.marks),
        }


class Record(NamedTuple):
    """Every machine's orders about one session, or about one project's pins."""

    trees: set[str]  # these stay deleted, even once their order is lifted
    standing: list[Order]

    @property
    def is_for_age(self) -> bool:
        return all(order.before for order in self.standing)


def load(repository: Repository, key: str) -> Record:
    found = documents.from_every_origin(repository, FORGOTTEN, key)
    orders = [Order.from_json(row) for document in found for row in document["orders"]]
    lifted = {name for document in found for name in document["lifted"]}
    trees = {tree for order in orders for tree in order.trees}
    return Record(trees, [order for order in orders if order.id not in lifted])


def is_forgotten(repository: Repository, session: str, transcript: str = "") -> bool:
    """One that was forgotten for its age is archived again once its transcript goes on."""
    record = load(repository, session)
    if not record.standing:
        return False
    if record.is_for_age and transcript:
        return _last_time(transcript) < max(order.before for order in record.standing)
    return True


def add(repository: Repository, key: str, order: Order) -> None:
    with repository.writing(key):
        unfinished.begin(repository.home, [key])
        own = _own(repository, key)
        new = order._replace(id=os.urandom(8).hex(), time=times.stamp()).to_json()
        documents.write(repository, FORGOTTEN, key, {**own, "orders": [*own["orders"], new]})


def lift(repository: Repository, session: str) -> None:
    """Archive a session again from now on. The caller holds its lock."""
    own = _own(repository, session)
    lifted = own["lifted"] + [order.id for order in load(repository, session).standing]
    documents.write(repository, FORGOTTEN, session, {**own, "lifted": lifted})


def doomed(repository: Repository, branch: Branch, tip: str) -> set[str]:
    """The identities that a line must lose, if it has them."""
    if branch.kind == FORGOTTEN:
        return set()
    record = load(repository, branch.key)
    orders = [order for order in record.standing if order.until]
    if not orders:
        return record.trees
    found = set(record.trees)
    if branch.kind == SESSIONS:
        until = max(order.until for order in orders)
        for snapshot in snapshots.history(repository, branch, tip):
            if snapshot.commit.identity not in found and snapshot.manifest["active"] <= until:
                found.add(snapshot.commit.identity)
    elif not record.is_for_age:
        # Pins and handoffs that another machine had made by then quote the session too.
        ordered = max(order.time for order in orders)
        for commit in repository.commits(tip):
            if times.stamp(commit.seconds) <= ordered:
                found.add(commit.identity)
    return found


def remainder(repository: Repository, branch: Branch, tip: str) -> str | None:
    """The tip of a line less all that was forgotten."""
    identities = doomed(repository, branch, tip)
    if identities:
        return reach.without(repository, tip, identities)
    return tip


def holding(repository: Repository, key: str) -> list[Branch]:
    """The branches that an order about `key` applies to."""
    kinds = (SESSIONS, branches.PINS, branches.HANDOFFS, branches.DAMAGED)
    return [branch for kind in kinds for branch in branches.with_key(repository.root, kind, key)]


def _own(repository: Repository, key: str) -> dict[str, Any]:
    own = documents.read(repository, repository.own(FORGOTTEN, key))
    return own or {"orders": [], "lifted": []}


def _last_time(transcript: str) -> str:
    """Of the last record that has one. A file's own times change when it is merely copied."""
    with suppress(OSError), system.open_regular(transcript) as file:
        size, length = os.fstat(file.fileno()).st_size, _TAIL_BYTES
        while True:
            file.seek(max(size - length, 0))
            for line in reversed(file.read(length).split(b"\n")):
                with suppress(ValueError, KeyError, TypeError, RecursionError):
                    time = times.normal(json.loads(line)["timestamp"])
                    if time:
                        return time
            if length >= size:
                break
            length *= 4
    return ""
