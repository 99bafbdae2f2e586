"""Which objects a branch needs."""

from __future__ import annotations

import re
import zlib
from collections.abc import Container, Iterator
from typing import NamedTuple

from ccarchive.base import cache
from ccarchive.base.errors import DamagedError
from ccarchive.store import model, refs
from ccarchive.store.branches import Branch
from ccarchive.store.frames import STAND_INS
from ccarchive.store.model import BLOB, COMMIT, FOLDER, TAG, TREE, RawObject
from ccarchive.store.objects import Objects
from ccarchive.store.packs import ID_BYTES
from ccarchive.store.repository import Repository

_CACHED = "reach"
_CHECKSUM_BYTES = 4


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


def needed(repository: Repository) -> set[str]:
    return marking(repository).objects


def marking(repository: Repository, afresh: Container[str] = ()) -> Marking:
    """Every object that a ref needs. Only the commits made since the last call are read,
    but for the refs that are to be read `afresh`."""
    rows = cache.read(repository.home, _CACHED)
    remembered = {row.key: row.value for row in rows if row.key not in afresh}
    tips = _tips(repository)
    complete = refs.packed(repository.root).is_sound() and all(tips.values())
    lists, fresh = [], []
    for ref, tip in tips.items():
        ids = _checked(remembered.get(ref, b""))
        if tip and ids[:ID_BYTES].hex() != tip:
            ids, whole = _extended(repository.objects, tip, ids)
            complete &= whole
            branch = Branch.from_ref(ref)
            if whole and branch:
                fresh.append(cache.Row(branch.key, ref, _checksum(ids) + ids))
        lists.append(ids)
    cache.write(repository.home, _CACHED, fresh, still_true=lambda: True)
    found = set(b"".join(lists).hex(" ", ID_BYTES).split())
    found.update([new for old, new in stand_ins(repository).items() if old in found])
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
    for ref, tip in _tips(repository).items():
        if tip and not Branch.is_ref(ref):
            held = trees_of(repository, _peeled(repository.objects, tip))
            if any(identity in identities for identity in held):
                found.append(ref)
    return sorted(found)


def stand_ins(repository: Repository) -> dict[str, str]:
    """Older releases repaired a frame by naming another in its place."""
    return {ref[-40:]: oid for ref, oid in refs.under(repository.root, STAND_INS).items()}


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


def _extended(objects: Objects, tip: str, earlier: bytes) -> tuple[bytes, bool]:
    """The ids under `tip`, its own first, given those under an earlier tip."""
    earlier_tip = earlier[:ID_BYTES].hex()
    found, complete = under(objects, tip, stop=earlier_tip)
    if earlier_tip in found:
        found.update(earlier.hex(" ", ID_BYTES).split())
    return bytes.fromhex(tip + "".join(found - {tip})), complete


def _checksum(ids: bytes) -> bytes:
    return zlib.crc32(ids).to_bytes(_CHECKSUM_BYTES)


def _checked(value: bytes) -> bytes:
    """What is deleted depends on these rows, so a damaged one must count for nothing."""
    if isinstance(value, bytes) and value.startswith(_checksum(value[_CHECKSUM_BYTES:])):
        return value[_CHECKSUM_BYTES:]
    return b""


def _peeled(objects: Objects, oid: str) -> str:
    item = objects.read(oid)
    while item.kind == TAG:
        item = objects.read(model.tagged(item))
    return item.id


def _tips(repository: Repository) -> dict[str, str]:
    """Of every ref but the stand-ins, including any that the user has made."""
    skipped = re.compile(rf"{STAND_INS}/|refs/remotes/.*/HEAD$")
    return {ref: tip for ref, tip in refs.under(repository.root).items() if not skipped.match(ref)}
