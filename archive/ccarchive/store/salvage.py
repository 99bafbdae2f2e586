"""Putting strays back on branches, where a commit or a ref was lost. The caller holds the lock."""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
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


def worth_a_branch(repository: Repository, strays: list[Stray]) -> list[list[Commit]]:
    """The runs of one key's strays, newest commit first, that hold something no branch has."""
    commits = {stray.commit.id: stray.commit for stray in strays if stray.commit}
    heads = commits.keys() - {commit.parent for commit in commits.values()}
    runs = []
    for head in sorted(heads, key=lambda oid: commits[oid].seconds, reverse=True):
        run = [commits[head]]
        while run[-1].parent in commits:
            run.append(commits[run[-1].parent])
        if _is_news(repository, strays[0].kind, strays[0].key, run):
            runs.append(run)
    return runs


def adopt(
    repository: Repository, own: Branch, run: list[Commit], known: Mapping[str, Branch]
) -> Branch | None:
    """Give a run a branch: the one it continues, the one it is `known` from, or else a new one."""
    if not _is_news(repository, own.kind, own.key, run):
        return None
    lines = branches.with_key(repository.root, own.kind, own.key)
    choices = [line for line in lines if repository.tip(line) == run[-1].parent]
    unused = [known[commit.id] for commit in run if commit.id in known]
    unused += [own, own._replace(origin=os.urandom(6).hex())]
    choices += [branch for branch in unused if branch not in lines]
    repository.move(choices[0], run[0].id)
    return choices[0]


def _is_news(repository: Repository, kind: str, key: str, run: list[Commit]) -> bool:
    lines = branches.with_key(repository.root, kind, key)
    tips = {repository.tip(line) for line in lines}
    if any(commit.id in tips for commit in run):
        return False  # its writer was still at work
    if run[-1].parent in tips:
        return True
    if kind != SESSIONS:
        return run[-1].parent is None  # else its writer was killed, and a later one took its place
    return not any(_holds_all_bytes(repository, line, run) for line in lines)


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
