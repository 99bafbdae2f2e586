"""Deleting sessions on purpose: the order is recorded first, so any later run can finish it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ccarchive.base.errors import ArchiveError, BusyError, DamagedError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import forgotten, moves, unfinished
from ccarchive.sessions.sweeping import holding
from ccarchive.store import documents, reach, rewrite
from ccarchive.store.branches import DAMAGED, Branch
from ccarchive.store.repository import Repository
from ccarchive.upkeep import traces
from ccarchive.upkeep.choice import Plan
from ccarchive.upkeep.interrupted import LOCK


class Outcome(NamedTuple):
    freed: int  # bytes
    shortened: set[str]  # the keys that have lost commits
    outlived: set[str]  # those that have commits which no order covers
    damaged: set[str]  # those of which it cannot be told what is to go


def execute(home: Home, agreed: Plan) -> Outcome:
    repository = Repository(home)
    with home.lock(LOCK):
        trees = {tree for order in agreed.orders.values() for tree in order.trees}
        refs = reach.other_refs_to(repository, trees)
        if refs:
            raise ArchiveError(
                "Nothing was deleted, as other git refs would keep these snapshots: "
                f"{', '.join(refs)}. "
                f"Remove each with `git -C {repository.root} update-ref -d REF`, and try again."
            )
        for branch in agreed.records:
            _give_up(repository, branch)
        for key, order in agreed.orders.items():
            forgotten.add(repository, key, order)
            if agreed.despite_damage:
                with repository.writing(key):
                    for branch in forgotten.holding(repository, key):
                        rewrite.replace(repository, branch, None)
        if agreed.records:
            rewrite.collect(repository)
        if agreed.is_whole_folder:
            moves.forget_folder(home, agreed.folder, agreed.other_projects)
        return enforce(repository, agreed.other_projects)


def must_wait(home: Home) -> bool:
    """Whether a sync, or another deletion, is running."""
    try:
        with home.lock(LOCK, patience=0):
            return False
    except BusyError:
        return True


def enforce(repository: Repository, other_projects: set[str] | None = None) -> Outcome:
    """Remove what new orders cover, and every trace of it. The caller holds the lock.

    Knowing the folders of the projects that keep a session spares a second look at the catalog.
    """
    home = repository.home
    keys = unfinished.listed(home)
    if not keys:
        return Outcome(0, set(), set(), set())
    repository.await_writers()
    shortened, damaged = _shorten(repository, keys)
    rewrite.condemn(repository, *keys)
    freed = rewrite.collect(repository)
    traces.drop(home, keys)
    gone = {key for key in keys if not forgotten.holding(repository, key)}
    holding.release(home, gone)
    if other_projects is None:
        other_projects = {entry.project.root for entry in catalog.load(home)}
    moves.forget(home, other_projects)
    cleared = shortened | gone
    home.delete("restored", "|".join(re.escape(file_name(key)) for key in cleared))
    unfinished.end(home, keys - damaged)
    return Outcome(freed, shortened, keys - gone - damaged, damaged)


def _give_up(repository: Repository, branch: Branch) -> None:
    """Of a damaged document, only the newest version that can be read is kept."""
    with repository.writing(branch.key):
        newest = documents.newest_readable(repository, branch)
        rewrite.replace(repository, branch, None)
        if newest and branch.origin == repository.origin:
            documents.write(repository, branch.kind, branch.key, newest)


def _shorten(repository: Repository, keys: set[str]) -> tuple[set[str], set[str]]:
    """Returns the keys whose branches have changed, and those that are damaged."""
    changes, damaged = {}, set()
    with repository.shared():
        for key in keys:
            for branch in forgotten.holding(repository, key):
                try:
                    tip = repository.tip(branch)
                    rest = _remainder(repository, branch, tip)
                except DamagedError:
                    damaged.add(key)
                    continue
                if rest != tip:
                    changes[branch] = (tip, rest)
        for branch in rewrite.replace_all(repository, changes):
            with repository.writing(branch.key):
                rest = _remainder(repository, branch, repository.tip(branch))
                rewrite.replace(repository, branch, rest)
    return {branch.key for branch in changes}, damaged


def _remainder(repository: Repository, branch: Branch, tip: str | None) -> str | None:
    if tip is None or branch.kind == DAMAGED:
        return None
    return forgotten.remainder(repository, branch, tip)
