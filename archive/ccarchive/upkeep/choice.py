"""What a `forget` would delete, worked out before anything is touched."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ccarchive.base import times
from ccarchive.base.errors import ArchiveError, BadInputError, DamagedError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name
from ccarchive.claude import folders
from ccarchive.sessions import catalog, copies, pins
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.rules import forgotten, selection
from ccarchive.sessions.rules.forgotten import Order
from ccarchive.sessions.rules.policy import Policy
from ccarchive.sessions.rules.selection import Selection
from ccarchive.store.branches import DAMAGED, FORGOTTEN, SESSIONS, Branch
from ccarchive.store.check import BranchCheck
from ccarchive.store.repository import Repository
from ccarchive.sync import files


@dataclass(frozen=True)
class Doomed:
    session: str
    title: str
    project: str
    active: str
    size: int
    snapshots: int


@dataclass(frozen=True)
class Plan:
    sessions: list[Doomed]
    folder: str  # what the project's name was taken to mean
    cutoff: str
    with_project_pins: bool
    copies: list[str]  # other sessions that hold the same messages
    extracted: list[str]  # what `restore` wrote under the archive's home
    live: list[str]
    travels: bool  # sync is set up
    orders: dict[str, Order]  # by session, or by the key of a project's pins
    other_projects: set[str]  # the folders of those that keep a session
    despite_damage: bool
    records: list[Branch]  # damaged documents, which are given up
    is_whole_folder: bool


def plan(
    home: Home,
    names: Sequence[str] = (),
    project: str | None = None,
    older_than: str | None = None,
    despite_damage: bool = False,
) -> Plan:
    """Sessions must meet all that is given. What could mean two things is refused."""
    if not (names or project or older_than):
        raise BadInputError("Say what to forget: sessions, a project or an age.")
    repository, everything = Repository(home), catalog.load(home)
    cutoff = _cutoff(older_than)
    selected = Selection("", everything, [])
    if project:
        selected = selection.select(Policy(home), project, everything)
    records = []
    if despite_damage:
        records = _damaged_records(repository, names)
    no_sessions = {record.key for record in records} - {entry.session for entry in everything}
    named = {catalog.named(home, name)[0].session for name in names if name not in no_sessions}
    if names:
        selected = selected._replace(entries=[e for e in selected.entries if e.session in named])
    chosen = _chosen(everything, selected.entries, cutoff)
    is_whole_folder = not names and not cutoff
    pin_keys: set[str] = set()
    if is_whole_folder:
        for whole in selected.projects:
            pin_keys.update(pins.project_keys(repository, whole))
    if not (chosen or pin_keys or records):
        raise NotFoundError("No archived session matches. `ccarchive log --all` lists them.")
    lines: dict[str, list[Entry]] = defaultdict(list)
    for entry in everything:
        if entry.session in chosen:
            lines[entry.session].append(entry)
    orders = {key: Order(_held(repository, key, despite_damage)[0]) for key in pin_keys}
    for record in records:
        if record.kind == FORGOTTEN:  # the session must stay out all the same
            orders[record.key] = Order([], until=times.stamp())
    sessions = []
    for session, entries in lines.items():
        trees, snapshots = _held(repository, session, despite_damage)
        orders[session] = _order(entries, trees, cutoff)
        last = entries[0]
        sessions.append(
            Doomed(session, last.title, last.project.name, last.active, last.size, snapshots)
        )
    marks = {session: _marks(entries) for session, entries in lines.items()}
    sources = {entry.source for entries in lines.values() for entry in entries}
    restored = [home.path("restored", file_name(session)) for session in lines]
    return Plan(
        sessions=sessions,
        folder=selected.folder,
        cutoff=cutoff,
        with_project_pins=bool(pin_keys),
        copies=list(copies.of(marks, everything)),
        extracted=list(filter(os.path.isdir, restored)),
        live=sorted(filter(os.path.isfile, sources)),
        travels=files.url(home) is not None,
        orders=orders,
        other_projects={entry.project.root for entry in everything if entry.session not in chosen},
        despite_damage=despite_damage,
        records=records,
        is_whole_folder=is_whole_folder,
    )


def _chosen(everything: list[Entry], candidates: list[Entry], cutoff: str) -> set[str]:
    chosen = {entry.session for entry in candidates}
    if cutoff:
        chosen -= {e.session for e in everything if not e.active or e.active >= cutoff}
    # Older versions of Claude Code file a subagent as a session of its own.
    return chosen | {entry.session for entry in everything if not chosen.isdisjoint(entry.marks)}


def _damaged_records(repository: Repository, keys: Sequence[str]) -> list[Branch]:
    found = []
    for branch in repository.all_branches():
        is_named = branch.key in keys and branch.kind not in (SESSIONS, DAMAGED)
        if is_named and BranchCheck(repository, branch, is_side_name=folders.is_side_name).damage:
            found.append(branch)
    return found


def _cutoff(older_than: str | None) -> str:
    if not older_than:
        return ""
    cutoff = times.cutoff(older_than)
    if cutoff > times.stamp():
        raise BadInputError(
            f"{older_than!r} means {times.dated(cutoff)}, which is still to come and would take "
            "every session. Give a date in the past, or a span such as 90d."
        )
    return cutoff


def _order(entries: list[Entry], trees: list[str], cutoff: str) -> Order:
    until = max(entry.active for entry in entries)
    if any(entry.damage for entry in entries):
        until = times.stamp()
    if cutoff:
        return Order(trees, until, before=cutoff)
    return Order(trees, until, marks=_marks(entries))


def _marks(entries: list[Entry]) -> tuple[str, ...]:
    return tuple({mark for entry in entries for mark in entry.marks})


def _held(repository: Repository, key: str, despite_damage: bool) -> tuple[list[str], int]:
    """The identities of all its commits, and how many of them are snapshots."""
    trees, snapshots = [], 0
    for branch in forgotten.holding(repository, key):
        try:
            for commit in repository.commits(repository.tip(branch)):
                trees.append(commit.identity)
                if branch.kind == SESSIONS:
                    snapshots += 1
        except DamagedError as error:
            if not despite_damage and branch.kind != DAMAGED:
                raise ArchiveError(
                    f"Nothing was deleted, as {key} is damaged ({error.cause}) and its snapshots "
                    "cannot all be listed. Run `ccarchive verify`, or add --damaged."
                ) from error
    return trees, snapshots
