"""Putting strays back on branches, where a commit or a ref was lost. The caller holds the lock."""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from ccarchive.base.errors import DamagedError
from ccarchive.store import branches, rewrite, snapshots, trees
from ccarchive.store.branches import SESSIONS, Branch
from ccarchive.store.model import Commit
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.store.strays import Stray


def is_broken(repository: Repository, branch: Branch) -> bool:
    """Whether its ref, or any of its commits, is unreadable."""
    try:
        list(repository.commits(repository.tip(branch)))
    except DamagedError:
        return True
    return False


def rebuild(repository: Repository, branch: Branch, strays: Iterable[Stray]) -> None:
    """String together all that is left of a broken branch, in the order in which it was written.

    A snapshot's commit follows from its tree and its parent, so this mostly gives the old ids.
    """
    objects = repository.objects
    pieces = [stray for stray in strays if (stray.kind, stray.key) == (branch.kind, branch.key)]
    tip = None
    with suppress(DamagedError):
        tip = repository.tip(branch)
        for commit in repository.commits(tip):
            pieces.append(Stray(branch.kind, branch.key, commit.tree, commit))
    described = []
    for piece in pieces:
        with suppress(DamagedError):
            described.append((piece, piece.description(objects)))
    described.sort(key=lambda pair: pair[1].get("captured") or pair[1]["written"])
    parent = None
    for piece, description in described:
        if piece.commit:
            parent = objects.recommit(piece.commit, piece.tree, parent)
        else:
            parent = trees.commit(objects, piece.tree, parent, description)
    if parent and parent != tip:
        rewrite.replace(repository, branch, parent)
    objects.sync()


def adopt(repository: Repository, strays: list[Stray], known: dict[str, Branch]) -> list[Branch]:
    """Give a branch to each run of one key's strays that holds something which no branch has.

    `known` says on which branch a commit was, where that is known. Returns the branches moved.
    """
    commits = {stray.commit.id: stray.commit for stray in strays if stray.commit}
    heads = commits.keys() - {commit.parent for commit in commits.values()}
    moved = []
    for head in sorted(heads, key=lambda oid: commits[oid].seconds, reverse=True):
        run = [commits[head]]
        while run[-1].parent in commits:
            run.append(commits[run[-1].parent])
        branch = _branch_for(repository, repository.own(strays[0].kind, strays[0].key), run, known)
        if branch:
            repository.move(branch, head)
            moved.append(branch)
    return moved


def _branch_for(
    repository: Repository, own: Branch, run: list[Commit], known: dict[str, Branch]
) -> Branch | None:
    lines = branches.with_key(repository.root, own.kind, own.key)
    for line in lines:
        tip = repository.tip(line)
        if tip == run[-1].parent:
            return line
        if tip in [commit.id for commit in run]:
            return None  # its writer was still at work
    for commit in run:
        if commit.id in known and known[commit.id] not in lines:
            return known[commit.id]
    if own.kind != SESSIONS and run[-1].parent:
        return None  # its writer was killed, and a later one has taken its place
    for line in lines:
        if own.kind == SESSIONS and _holds_all_bytes(repository, line, run):
            return None
    if own in lines:
        return own._replace(origin=os.urandom(6).hex())
    return own


def _holds_all_bytes(repository: Repository, line: Branch, run: list[Commit]) -> bool:
    wanted: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for commit in run:
        for name, file in StoredSnapshot(repository, line, commit).files.items():
            wanted[name].add((file.state["bytes"], file.state["sha256"]))
    last = snapshots.latest(repository, line)
    if last is None or not wanted.keys() <= last.files.keys():
        return False
    return all(_begins_with(last.read(last.files[name]), wanted[name]) for name in wanted)


def _begins_with(chunks: Iterable[bytes], versions: set[tuple[int, str]]) -> bool:
    """Whether each version, as its length and hash, is a beginning of these bytes."""
    digest, offset = hashlib.sha256(), 0
    found = {(0, digest.hexdigest())}
    for chunk in chunks:
        for length, _ in versions:
            if offset < length <= offset + len(chunk):
                beginning = digest.copy()
                beginning.update(chunk[: length - offset])
                found.add((length, beginning.hexdigest()))
        digest.update(chunk)
        offset += len(chunk)
    return versions <= found
