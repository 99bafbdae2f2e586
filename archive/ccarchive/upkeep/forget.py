"""Deleting sessions on purpose. Nothing else ever deletes."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base.errors import ArchiveError, DamagedError
from ccarchive.base.system import listing
from ccarchive.base.text import file_name
from ccarchive.claude import folders
from ccarchive.sessions import forgotten
from ccarchive.sessions.catalog import Entry
from ccarchive.store import reach
from ccarchive.store.branches import DAMAGED, SESSIONS
from ccarchive.store.repository import Repository


class Plan(NamedTuple):
    sessions: list[Entry]
    trees: dict[str, list[str]]  # by session, or by the key of a project's pins
    snapshots: dict[str, int]
    copies: list[str]  # other sessions that hold the same messages
    extracted: list[str]  # what `restore` wrote under the archive's home
    live: list[str]
    unreadable: list[str]  # sessions with snapshots that cannot be named to other machines


def plan(
    repository: Repository,
    chosen: list[Entry],
    everything: list[Entry],
    other_keys: list[str],
    damaged: bool = False,
) -> Plan:
    """With `damaged`, what cannot be read of the chosen sessions is no reason to stop."""
    sessions = list({entry.session: entry for entry in reversed(chosen)}.values())[::-1]
    trees: dict[str, list[str]] = {key: [] for key in [*(e.session for e in sessions), *other_keys]}
    snapshots, unreadable = dict.fromkeys(trees, 0), []
    for key, found in trees.items():
        for branch in forgotten.holding(repository, key):
            try:
                for commit in repository.history(repository.tip(branch)):
                    found.append(commit.tree.decode())
                    snapshots[key] += branch.kind == SESSIONS
            except DamagedError:
                if not damaged and branch.kind != DAMAGED:
                    raise
                unreadable.append(key)
    marks = {mark for entry in chosen for mark in entry.marks}
    copies = [
        e.session for e in everything if e.session not in trees and marks.intersection(e.marks)
    ]
    archived = {entry.session for entry in everything}
    for folder in {
        os.path.dirname(entry.source) for entry in chosen if folders.config_of(entry.source)
    }:
        for file in listing(folder):
            if file.name.endswith(".jsonl") and folders.session_of(file.name) not in archived:
                with suppress(OSError):
                    copies += [file.path] * (folders.beginning(file.path).first_uuid in marks)
    restored = (repository.home.path("restored", file_name(key)) for key in trees)
    live = sorted({entry.source for entry in chosen if os.path.isfile(entry.source)})
    return Plan(
        sessions,
        trees,
        snapshots,
        list(dict.fromkeys(copies)),
        list(filter(os.path.isdir, restored)),
        live,
        unreadable,
    )


def execute(repository: Repository, agreed: Plan, damaged: bool = False) -> int:
    """Returns the bytes freed."""
    with repository.home.lock("forget"):
        doomed = (
            [b for key in agreed.trees for b in forgotten.holding(repository, key)]
            if damaged
            else []
        )
        reach.mark(repository, set(), check_frames=True, ignoring=doomed)
        if refs := reach.other_refs_to(
            repository, {t for trees in agreed.trees.values() for t in trees}
        ):
            raise ArchiveError(
                "Nothing was deleted, as other git refs would keep these snapshots: "
                f"{', '.join(refs)}. "
                f"Remove each with `git -C {repository.root} update-ref -d REF`, and try again."
            )
        for key, trees in agreed.trees.items():
            forgotten.order(repository, key, trees)
        for branch in doomed:
            with repository.writing(branch.key):
                repository.delete(branch)
        return forgotten.enforce(repository)
