"""Which objects a branch needs."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from ccarchive.base.errors import DamagedError
from ccarchive.store import model, refs
from ccarchive.store.branches import Branch
from ccarchive.store.frames import STAND_INS
from ccarchive.store.model import BLOB, COMMIT, FOLDER, TAG, TREE, RawObject
from ccarchive.store.objects import Objects
from ccarchive.store.repository import Repository


class Marking(NamedTuple):
    objects: set[str]
    complete: bool  # not so if damage hides some that are needed too


def walk(
    repository: Repository,
    tip: str,
    seen: set[str],
    lenient: bool = False,
    skip: Container[str] = (),
) -> Iterator[tuple[str, RawObject | None]]:
    """Each object under `tip` that is not yet in `seen`, adding it. Frames come unread, as None."""
    waiting: list[tuple[str, str | None]] = [(tip, COMMIT)]
    while waiting:
        oid, kind = waiting.pop()
        if oid in seen or oid in skip:
            continue
        seen.add(oid)
        if kind is None:
            yield oid, None
            continue
        try:
            item = repository.objects.read(oid, kind)
        except DamagedError:
            if lenient:
                continue
            raise
        yield oid, item
        waiting += _children(item)


def under(objects: Objects, start: str, stop: str = "") -> Marking:
    """`start` and all that it needs, as far as `stop` and as damage allows. No file is read."""
    found, complete = {start}, True
    waiting = [start]
    while waiting:
        oid = waiting.pop()
        if oid == stop:
            continue
        try:
            children = _children(objects.read(oid))
        except DamagedError:
            children, complete = [], False
        for child, kind in children:
            if child not in found and kind not in (None, BLOB):
                waiting.append(child)
            found.add(child)
    return Marking(found, complete)


def without(repository: Repository, tip: str, identities: Container[str]) -> str | None:
    """The tip of the same history less these snapshots; alike on every machine."""
    parent = None
    for commit in reversed(list(repository.commits(tip))):
        if commit.identity not in identities:
            parent = repository.objects.recommit(commit, commit.tree, parent)
    return parent


def trees_of(repository: Repository, tip: str | None) -> list[str]:
    """The identities of a branch's commits, oldest first."""
    return [commit.identity for commit in repository.commits(tip)][::-1]


def other_refs_to(repository: Repository, identities: Container[str]) -> list[str]:
    """Refs that the user has made, such as by `git push`, which would keep these snapshots."""
    found = []
    for ref, tip in all_tips(repository).items():
        if tip and not Branch.is_ref(ref):
            held = trees_of(repository, _peeled(repository.objects, tip))
            if any(identity in identities for identity in held):
                found.append(ref)
    return sorted(found)


def _children(item: RawObject) -> list[tuple[str, str | None]]:
    """Each with its kind, which for a frame is None."""
    children: list[tuple[str, str | None]] = []
    if item.kind == COMMIT:
        commit = model.decode_commit(item)
        children += [(parent, COMMIT) for parent in commit.parents]
        children.append((commit.tree, TREE))
    elif item.kind == TAG:
        children.append((model.tagged(item), COMMIT))
    elif item.kind == TREE:
        for name, (mode, oid) in model.decode_tree(item).items():
            if mode == FOLDER:
                children.append((oid, TREE))
            elif name.endswith(".zst"):
                children.append((oid, None))
            else:
                children.append((oid, BLOB))
    return children


def _peeled(objects: Objects, oid: str) -> str:
    item = objects.read(oid)
    while item.kind == TAG:
        item = objects.read(model.tagged(item))
    return item.id


def all_tips(repository: Repository) -> dict[str, str]:
    """Of every ref but the stand-ins, including any that the user has made."""
    skipped = re.compile(rf"{STAND_INS}/|refs/remotes/.*/HEAD$")
    return {ref: tip for ref, tip in refs.under(repository.root).items() if not skipped.match(ref)}
