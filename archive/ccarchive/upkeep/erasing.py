"""Making everything under the home obey the record of what was erased.

It needs no text, so it is the same work on the machine that gave the order, on one that received
it by sync, and after a kill.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ccarchive.base import cache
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
from ccarchive.upkeep.repair import Repair


def enforce(repository: Repository) -> list[str]:
    """Returns the sessions that damage kept it from. The caller holds `interrupted.LOCK`."""
    before, everywhere = erased.progress(repository), erased.is_unfinished(repository)
    if not everywhere and not before.damaged:
        return []
    erased.save_progress(repository, before._replace(begun=True))
    repository.await_writers()
    # Masking a session deletes what it has on no branch, so that gets a branch first.
    stale = {branch.key for branch in Repair(repository, may_ask_remote=False).run([])}
    erasures = erased.listed(repository)
    eraser = erased.eraser_of(erasures)
    damaged = set()
    for branch in stretches.branches_with_words(repository):
        if everywhere or branch.key in before.damaged:
            try:
                # A run that was killed may have masked the branch and left its caches.
                if _mask(repository, branch, eraser) or before.begun:
                    stale.add(branch.key)
            except DamagedError:
                damaged.add(branch.key)
    rewrite.condemn(repository, *(_strays_with(repository, eraser) - damaged))
    stale |= rewrite.condemned(repository.root) | damaged | _summaries_with(repository.home, eraser)
    if everywhere or stale != damaged:
        _clear(repository, stale, eraser)
    done = {erasure.id for erasure in erasures}
    erased.save_progress(repository, erased.Progress(done, damaged, begun=False))
    return sorted(damaged)


def own_files(home: Home) -> Iterator[str]:
    """The plain files that ccarchive has written, and that may quote a session."""
    yield from keepers.files_under(home.path("restored"))
    for mirror in holding.roots(home):
        for path in keepers.files_under(mirror):
            with suppress(FileNotFoundError):
                if os.stat(path).st_nlink == 1:  # or it is still Claude Code's own file
                    yield path


def _clear(repository: Repository, stale: set[str], eraser: Eraser) -> None:
    """The caches go last: a reader may fill them for as long as the old snapshots exist."""
    for path in own_files(repository.home):
        with suppress(FileNotFoundError):
            in_place.mask(path, eraser)
    try:
        rewrite.collect(repository)
    finally:
        traces.drop(repository.home, stale)
        traces.discard_databases(repository.home, lambda path: in_place.holds(path, eraser))


def _summaries_with(home: Home, eraser: Eraser) -> set[str]:
    """All else in the caches comes from the archive, but a summary arrives there first."""
    rows = cache.read(home, "summary")
    return {row.session for row in rows if eraser.patches(row.value)}


def _strays_with(repository: Repository, eraser: Eraser) -> set[str]:
    """What is still on no branch was left by a killed writer, and a later one took its place."""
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
