"""Making everything under the home obey the record of what was erased.

It needs no text, so it is the same work on the machine that gave the order, on one that received
it by sync, and after a kill.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import cache, system
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.claude import keepers
from ccarchive.secrets import in_place
from ccarchive.secrets.eraser import Eraser
from ccarchive.sessions.rules import erased
from ccarchive.sessions.sweeping import holding
from ccarchive.store import masking, rewrite, strays, stretches
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository
from ccarchive.upkeep import traces

# It lies in the repository, so that one put back from a backup says what is true of itself.
_PROGRESS = "ccarchive-erased"


class _Progress(NamedTuple):
    done: set[str]  # the erasures that were carried out
    damaged: set[str]  # except in these sessions
    begun: bool


def is_unfinished(repository: Repository) -> bool:
    progress = _load(repository)
    return progress.begun or not erased.ids(repository) <= progress.done


def enforce(repository: Repository) -> list[str]:
    """Returns the sessions that damage kept it from. The caller holds the lock "forget"."""
    erasures = erased.listed(repository)
    if not erasures:
        return []
    before, everywhere = _load(repository), is_unfinished(repository)
    if not everywhere and not before.damaged:
        return []
    with repository.exclusive():  # captures that began before the order have ended now
        _save(repository, before._replace(begun=True))
    eraser = erased.eraser_of(erasures)
    changed, damaged = set(), set()
    for branch in stretches.branches_with_words(repository):
        if everywhere or branch.key in before.damaged:
            try:
                # A run that was killed may have masked the branch and left its caches.
                if _mask(repository, branch, eraser) or before.begun:
                    changed.add(branch.key)
            except DamagedError:
                damaged.add(branch.key)
    if everywhere or changed:
        traces.drop(repository.home, changed | damaged | _summaries_with(repository.home, eraser))
        rewrite.collect(repository)
        for path in own_files(repository.home):
            with suppress(FileNotFoundError):
                in_place.mask(path, eraser)
    damaged |= _strays_with(repository, eraser)
    _save(repository, _Progress({erasure.id for erasure in erasures}, damaged, begun=False))
    return sorted(damaged)


def own_files(home: Home) -> Iterator[str]:
    """The plain files that ccarchive has written, and that may quote a session."""
    yield from keepers.files_under(home.path("restored"))
    for mirror in holding.roots(home):
        for path in keepers.files_under(mirror):
            with suppress(FileNotFoundError):
                if os.stat(path).st_nlink == 1:  # or it is still Claude Code's own file
                    yield path


def _summaries_with(home: Home, eraser: Eraser) -> set[str]:
    """All else in the caches comes from the archive, but a summary arrives there first."""
    rows = cache.read(home, "summary")
    return {row.session for row in rows if eraser.patches(row.value)}


def _strays_with(repository: Repository, eraser: Eraser) -> set[str]:
    """Snapshots that have lost their ref. `verify` gives them one, and then they can be masked."""
    keys = set()
    with repository.shared():
        for stray in strays.find(repository, []):
            branch = repository.own(stray.kind, stray.key)
            if stray.commit and stretches.has_words(branch):
                with suppress(DamagedError):
                    held = stretches.of_branch(repository, branch, stray.commit.id)
                    if any(eraser.patches(stretch.data) for stretch in held):
                        keys.add(stray.key)
    return keys


def _mask(repository: Repository, branch: Branch, eraser: Eraser) -> bool:
    """The long part takes no lock on the session, so its hooks go on."""
    with repository.shared():
        while tip := repository.tip(branch):
            with repository.objects.packing(after=100):
                new = masking.masked_tip(repository, branch, tip, eraser)
            if new == tip:
                return False
            with repository.writing(branch.key):
                if repository.tip(branch) == tip:
                    rewrite.replace(repository, branch, new)
                    return True
    return False


def _load(repository: Repository) -> _Progress:
    try:
        with open(os.path.join(repository.root, _PROGRESS), "rb") as file:
            row = json.load(file)
        return _Progress(set(row["done"]), set(row["damaged"]), row["begun"])
    except FileNotFoundError:
        return _Progress(set(), set(), begun=False)
    except (ValueError, KeyError, TypeError):
        return _Progress(set(), set(), begun=True)


def _save(repository: Repository, progress: _Progress) -> None:
    row = {
        "done": sorted(progress.done),
        "damaged": sorted(progress.damaged),
        "begun": progress.begun,
    }
    system.write_file(os.path.join(repository.root, _PROGRESS), [json.dumps(row).encode()])
    system.sync_folder(repository.root)
