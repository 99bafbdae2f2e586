"""Bringing the index up to date, in rounds, so that `forget` and other searches get a turn."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress

from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.base.workers import Workers
from ccarchive.search import pieces, planning
from ccarchive.search.planning import Plan
from ccarchive.search.writing import Writer
from ccarchive.sessions.catalog import Entry
from ccarchive.store import snapshots
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository

_ROUND_BYTES, _ROUND_SESSIONS = 100_000_000, 500
_WORTH_WORKERS = 20_000_000
_TURN = 0.015  # longer than a waiting lock sleeps between its tries


def update(
    database: sqlite3.Connection,
    home: Home,
    behind: Iterable[Entry],
    size: int,
    locked: Callable[[], AbstractContextManager[object]],
) -> dict[str, str]:
    """`size` is about how many bytes are new. Returns the damage met, by session."""
    damage: dict[str, str] = {}
    with Workers(size >= _WORTH_WORKERS) as workers:
        for number, branches in enumerate(_rounds(behind)):
            if number:
                time.sleep(_TURN)
            try:
                with locked(), database:
                    damage |= _round(database, Repository(home), branches, workers)
            finally:
                pieces.close()
    return damage


def _rounds(entries: Iterable[Entry]) -> Iterator[list[Branch]]:
    branches, size = [], 0
    for entry in entries:
        branches.append(entry.branch)
        size += entry.size
        if size >= _ROUND_BYTES or len(branches) >= _ROUND_SESSIONS:
            yield branches
            branches, size = [], 0
    if branches:
        yield branches


def _round(
    database: sqlite3.Connection, repository: Repository, branches: list[Branch], workers: Workers
) -> dict[str, str]:
    plans: dict[Branch, Plan] = {}
    damage: dict[Branch, str] = {}
    for branch in branches:
        try:
            # Not the catalog's tip: the session may have been forgotten or erased since.
            if tip := repository.tip(branch):
                plans[branch] = planning.plan(database, repository, branch, tip)
        except DamagedError as error:
            damage[branch] = error.cause
    damage |= _carry_out(database, plans, workers)
    for branch in damage:
        _add_what_is_sound(database, repository, branch, workers)
    return {branch.key: cause for branch, cause in damage.items()}


def _carry_out(
    database: sqlite3.Connection, plans: dict[Branch, Plan], workers: Workers
) -> dict[Branch, str]:
    wanted = [piece for plan in plans.values() for file in plan.files for piece in file.pieces]
    results = (prepared for _, prepared in workers.map(pieces.prepare, wanted))
    causes = {branch: Writer(database, plan).run(results) for branch, plan in plans.items()}
    return {branch: cause for branch, cause in causes.items() if cause}


def _add_what_is_sound(
    database: sqlite3.Connection, repository: Repository, branch: Branch, workers: Workers
) -> None:
    with suppress(DamagedError):
        if sound := snapshots.newest_sound(repository, branch):
            plan = planning.plan(database, repository, branch, sound.id)
            _carry_out(database, {branch: plan}, workers)
