"""Taking in other machines' branches. They stay in quarantine until all of them are verified."""

from __future__ import annotations

import copy
import os
import re
import shutil

from ccarchive.base.errors import DamagedError
from ccarchive.sessions import forgotten
from ccarchive.store import documents, reach
from ccarchive.store.branches import DAMAGED, FORGOTTEN, Branch
from ccarchive.store.objects import Objects
from ccarchive.store.remote import bundles
from ccarchive.store.repository import Repository
from ccarchive.sync.keys import Key
from ccarchive.sync.remote import Contents, Remote
from ccarchive.upkeep.verify import BranchCheck


def receive(repository: Repository, remote: Remote, key: Key, reread: bool) -> list[Branch]:
    """Returns the branches that moved. Raises DamagedError if what they need is not at hand."""
    folder = repository.home.path("sync", "quarantine")
    shutil.rmtree(folder, ignore_errors=True)
    quarantine = copy.copy(repository)
    quarantine.objects = Objects(folder, base=repository.objects)
    try:
        unread = {
            n: blob for n, blob in remote.parcels.items() if reread or blob not in remote.known
        }
        read = {blob: _open(remote, key, number, quarantine) for number, blob in unread.items()}
        announced = {
            ref for blob, found in read.items() if blob not in remote.known for ref in found.refs
        }
        remote.known |= read
        offers = _verified(quarantine, _offers(quarantine, remote, announced))
        moved = _accept(repository, quarantine, offers)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    for blob, contents in read.items():
        remote.note(blob, contents)
    return moved


def _open(remote: Remote, key: Key, number: int, quarantine: Repository) -> Contents:
    try:
        bundle = key.decrypt(remote.mirror.read(remote.parcels[number]))
        contents = Contents(*bundles.read(bundle, quarantine.objects))
    except ValueError as error:
        raise remote.altered(f"parcel {number}: {error}") from error
    for ref, tip in contents.refs.items():
        branch = Branch.from_ref(ref)
        if (
            not branch
            or branch.ref != ref
            or branch.kind == DAMAGED
            or not re.fullmatch("[0-9a-f]{40}", tip)
        ):
            raise remote.altered(f"parcel {number} names the branch {ref[:100]!r}")
    return contents


def _offers(quarantine: Repository, remote: Remote, announced: set[str]) -> dict[Branch, str]:
    """The remote's branches that are news here, less whatever has been forgotten."""
    tips = {branch: tip for ref, tip in remote.refs().items() if (branch := Branch.from_ref(ref))}
    held = set(quarantine.all_branches())
    condemned: dict[str, set[str]] = {}
    for branch in [branch for branch in held | tips.keys() if branch.kind == FORGOTTEN]:
        for tip in {tips.get(branch), quarantine.tip(branch)} - {None}:
            record = documents.read(quarantine, branch, tip)
            condemned.setdefault(branch.key, set()).update(forgotten.trees_in(record))
    offers, on_remote = {}, remote.objects() if condemned else set()
    for branch, tip in tips.items():
        trees = condemned.get(branch.key, set()) if branch.kind != FORGOTTEN else set()
        # Its commits are gone here, and will be gone there after this sync's push.
        leaving = branch.ref not in announced and not on_remote.isdisjoint(trees)
        if leaving or _holds(quarantine, branch, tip):
            continue
        if rest := reach.without(quarantine, tip, trees) if trees else tip:
            offers[branch] = rest
    return offers


def _holds(repository: Repository, branch: Branch, commit: str) -> bool:
    """Not so if the remote is ahead, as it is of an archive that was put back from a backup."""
    tip = repository.tip(branch)
    return tip == commit or any(c.id.decode() == commit for c in repository.history(tip))


def _verified(quarantine: Repository, offers: dict[Branch, str]) -> dict[Branch, str]:
    for branch, tip in offers.items():
        try:
            damage = BranchCheck(quarantine, branch, tip, quarantine.tip(branch)).damage
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise DamagedError(f"{branch.name} holds a malformed manifest") from error
        if damage:
            raise DamagedError(damage[0].cause)
    return offers


def _accept(
    repository: Repository, quarantine: Repository, offers: dict[Branch, str]
) -> list[Branch]:
    moved, origin = [], repository.origin
    for branch in sorted(offers, key=lambda branch: branch.kind != FORGOTTEN):
        with repository.writing(branch.key):
            own_tip = repository.tip(branch)
            gone = (
                forgotten.condemned(repository, branch.key) if branch.kind != FORGOTTEN else set()
            )
            ours = [tree for tree in reach.trees_of(repository, own_tip) if tree not in gone]
            theirs = reach.trees_of(quarantine, offers[branch])
            if ours[: len(theirs)] == theirs:
                continue
            if own_tip and branch.origin == origin == repository.origin:
                _take_new_origin(repository)
            if own_tip and theirs[: len(ours)] != ours:
                aside = repository.origin if branch.origin == origin else os.urandom(6).hex()
                repository.write_ref(branch._replace(origin=aside).ref, own_tip)
                reach.renew_spare(repository, branch._replace(origin=aside))
            if branch.kind == FORGOTTEN:
                forgotten.begin(repository, [branch.key])
            for oid, item in reach.walk(quarantine, offers[branch], {own_tip or ""}):
                quarantine.objects.admit(oid)
                repository.objects.structure += [] if item is None else [item]
            repository.move(branch, offers[branch])
            moved.append(branch)
    return moved


def _take_new_origin(repository: Repository) -> None:
    """The archive was copied to another machine, and both have written under one id since."""
    repository.adopt_origin(os.urandom(6).hex())
    with repository.home.lock("cache"):
        shutil.rmtree(repository.home.path("cache"), ignore_errors=True)
