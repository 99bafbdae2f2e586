"""Which objects a branch needs, and deleting those that no branch needs."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Container, Iterator

from dulwich.objects import Blob, Commit, ShaFile, Tag, Tree

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.system import listing
from ccarchive.store import spare
from ccarchive.store.branches import DAMAGED, Branch
from ccarchive.store.objects import FOLDER, object_id
from ccarchive.store.repository import Repository


def walk(
    repository: Repository,
    tip: str,
    seen: set[str],
    lenient: bool = False,
    skip: Container[str] = (),
) -> Iterator[tuple[str, ShaFile | None]]:
    """Each object under `tip` that is not yet in `seen`, adding it. Frames come unread, as None."""
    waiting: list[tuple[str, type[ShaFile] | None]] = [(tip, Commit)]
    while waiting:
        oid, kind = waiting.pop()
        if oid in seen or oid in skip:
            continue
        seen.add(oid)
        try:
            item = repository.objects.get(oid, kind) if kind else None
        except DamagedError:
            if lenient:
                continue
            raise
        yield oid, item
        if isinstance(item, Commit):
            waiting += [(parent.decode(), Commit) for parent in item.parents]
            waiting.append((item.tree.decode(), Tree))
        elif isinstance(item, Tree):
            for name, mode, child in item.iteritems():
                blob = None if name.endswith(b".zst") else Blob
                waiting.append((child.decode(), Tree if mode == FOLDER else blob))


def without(repository: Repository, tip: str, trees: Container[str]) -> str | None:
    """The tip of the same history less the commits with these trees; alike on every machine."""
    parent: str | None = None
    for commit in reversed(list(repository.history(tip))):
        if commit.tree.decode() not in trees:
            parents = [object_id(parent)] if parent else []
            if commit.parents != parents:
                commit.parents = parents
                repository.objects.put(commit)
            parent = commit.id.decode()
    return parent


def trees_of(repository: Repository, tip: str | None) -> list[str]:
    """Oldest first. A tree identifies a snapshot even after the history around it is rewritten."""
    return [commit.tree.decode() for commit in repository.history(tip)][::-1]


def renew_spare(repository: Repository, branch: Branch) -> None:
    if tip := repository.tip(branch):
        items = [item for _, item in walk(repository, tip, set()) if item is not None]
        spare.rewrite(repository.root, branch, items, tip)


def mark(
    repository: Repository,
    needed: set[str],
    check_frames: bool = False,
    ignoring: Collection[Branch] = (),
) -> set[str]:
    """Add every object that a ref needs. Raises at any damage, as the answer would be a guess."""
    stand_ins = _stand_ins(repository)
    for branch in spare.listed(repository.root):
        if branch not in ignoring and repository.tip(branch) is None:
            raise DamagedError(f"{branch.ref} is missing")
    for ref in set(_refs(repository)) - {branch.ref for branch in ignoring}:
        lenient = ref.startswith(f"refs/heads/{DAMAGED}/")
        tip = _peeled(repository, ref, needed)
        for oid, item in walk(repository, tip, needed, lenient) if tip else []:
            if item is None and check_frames and not lenient:
                repository.objects.get(stand_ins.get(oid, oid), Blob)
    return needed | {stand_in for oid, stand_in in stand_ins.items() if oid in needed}


def delete_all_but(repository: Repository, needed: set[str]) -> int:
    """The caller holds the exclusive lock. Returns the bytes freed."""
    objects = repository.objects
    for oid in _stand_ins(repository).keys() - needed:
        repository.delete_ref(f"refs/replace/{oid}")
    freed = 0
    if (packs := objects.packs()) is not None:
        for oid in needed:
            if packs.contains_packed(object_id(oid)) and objects.is_sound(oid):
                objects.put(objects.get(oid, ShaFile))
                objects.structure.clear()
        objects.sync()
        objects.close()
        # Indexes go first: git ignores a pack without one, but not the reverse.
        for entry in sorted(listing(os.path.join(objects.folder, "pack")), key=_pack_last):
            system.remove(entry.path)
    for oid in list(objects.loose()):
        if oid not in needed:
            freed += os.path.getsize(objects.path(oid))
            system.remove(objects.path(oid))
    for leftover in ("staging", "objects/info", "logs"):
        shutil.rmtree(os.path.join(repository.root, leftover), ignore_errors=True)
    system.remove(os.path.join(repository.root, "info", "refs"))
    return freed


def other_refs_to(repository: Repository, trees: Container[str]) -> list[str]:
    """Refs that the user has made, such as by `git push`, which would keep these snapshots."""
    others = [ref for ref in _refs(repository) if not Branch.from_ref(ref)]
    histories = {ref: trees_of(repository, _peeled(repository, ref, set())) for ref in others}
    return sorted(ref for ref, held in histories.items() if any(tree in trees for tree in held))


def _peeled(repository: Repository, ref: str, needed: set[str]) -> str | None:
    oid = repository.read_ref(ref)
    while (
        oid
        and ref.startswith("refs/tags/")
        and isinstance(tag := repository.objects.get(oid, ShaFile), Tag)
    ):
        needed.add(oid)
        oid = tag.object[1].decode()
    return oid


def _pack_last(entry: os.DirEntry[str]) -> bool:
    return entry.name.endswith(".pack")


def _refs(repository: Repository) -> list[str]:
    """Every ref but the stand-ins, including any that the user has made."""
    skipped = re.compile(r"refs/replace/|refs/remotes/.*/HEAD$")
    return [ref for ref in _all_refs(repository) if not skipped.match(ref)]


def _stand_ins(repository: Repository) -> dict[str, str]:
    refs = [ref for ref in _all_refs(repository) if ref.startswith("refs/replace/")]
    return {ref[-40:]: value for ref in refs if (value := repository.read_ref(ref))}


def _all_refs(repository: Repository) -> list[str]:
    repository.read_ref("refs/none")  # raises if packed-refs is unreadable
    return [ref.decode() for ref in repository.refs.allkeys() if ref.startswith(b"refs/")]
