"""Reconciling the archive's branch with the remote's branch of the same name."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.sessions.rules import forgotten
from ccarchive.store import reach, snapshots
from ccarchive.store.branches import SESSIONS, Branch
from ccarchive.store.manifest import POST, PRE, FileState
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredSnapshot


class Relation(Enum):
    SAME = auto()  # the same snapshots, although a repair or an erasure has rewritten one side
    AHEAD = auto()
    BEHIND = auto()
    APART = auto()


class Move(NamedTuple):
    branch: Branch
    old: str | None
    new: str
    sets_aside: bool = False  # the old line must be kept under another name
    has_twin: bool = False  # another machine writes under this archive's id


def relation(view: Repository, branch: Branch, ours: str, theirs: str) -> Relation:
    """How the archive's line stands to the remote's."""
    doomed = forgotten.doomed(view, branch, ours)
    here = [name for name in reach.trees_of(view, ours) if name not in doomed]
    there = reach.trees_of(view, theirs)
    if here == there:
        return Relation.SAME
    if here[: len(there)] == there:
        return Relation.AHEAD
    if there[: len(here)] == here:
        return Relation.BEHIND
    return Relation.APART


def move_for(
    view: Repository, branch: Branch, ours: str | None, theirs: str, is_news: bool
) -> Move | None:
    if ours is None:
        return Move(branch, None, theirs)
    found = relation(view, branch, ours, theirs)
    if found is Relation.AHEAD or ours == theirs:
        return None
    if found is Relation.SAME:
        # The later word counts, or two machines would overrule each other for ever.
        if is_news:
            return Move(branch, ours, theirs)
        return None
    if branch.kind != SESSIONS or branch.origin != view.origin:
        return Move(branch, ours, theirs, sets_aside=found is Relation.APART)
    return _move_for_own_session(view, branch, ours, theirs, found)


def _move_for_own_session(
    view: Repository, branch: Branch, ours: str, theirs: str, found: Relation
) -> Move:
    """The remote has snapshots under this archive's id that it lacks. Either it was put back from
    a backup, or it was copied to a second machine, whose transcript then tells another story."""
    here = list(snapshots.history(view, branch, ours))
    there = list(snapshots.history(view, branch, theirs))
    if found is Relation.BEHIND:
        is_same_file = _live_file_agrees(here[0].manifest["source"], there[0].main.state)
        return Move(branch, ours, theirs, has_twin=not is_same_file)
    unsent = _unsent(view, here, there)
    latest = there[0].main.state
    if all(_begins_with(snapshot.read(snapshot.main), latest) for snapshot in unsent):
        return Move(branch, ours, _grafted(view, unsent, theirs))
    return Move(branch, ours, theirs, sets_aside=True, has_twin=True)


def _unsent(
    view: Repository, here: list[StoredSnapshot], there: list[StoredSnapshot]
) -> list[StoredSnapshot]:
    """Oldest first, less those that only took again what the remote has."""
    known = {snapshot.commit.identity for snapshot in there}
    known |= forgotten.doomed(view, here[0].branch, here[0].id)
    contents = {_content(snapshot) for snapshot in there}
    return [
        snapshot
        for snapshot in reversed(here)
        if snapshot.commit.identity not in known and _content(snapshot) not in contents
    ]


def _content(snapshot: StoredSnapshot) -> tuple[object, ...]:
    event, file = snapshot.manifest["event"], snapshot.manifest["file"]
    if event in (PRE, POST):
        return event, file, snapshot.files[file].state["sha256"]
    return tuple(sorted((name, file.state["sha256"]) for name, file in snapshot.files.items()))


def _grafted(view: Repository, later: list[StoredSnapshot], tip: str) -> str:
    for snapshot in later:
        tip = view.objects.recommit(snapshot.commit, snapshot.commit.tree, tip)
    return tip


def _live_file_agrees(path: str, state: FileState) -> bool:
    try:
        with system.open_regular(path) as file:
            return _begins_with(iter(lambda: file.read(1 << 20), b""), state)
    except OSError:
        return True


def _begins_with(blocks: Iterable[bytes], state: FileState) -> bool:
    digest, left = hashlib.sha256(), state["bytes"]
    for block in blocks:
        digest.update(block[:left])
        left -= len(block)
        if left <= 0:
            break
    return digest.hexdigest() == state["sha256"]
