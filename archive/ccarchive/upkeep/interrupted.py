"""Completing a `forget` or an `erase` that was interrupted.

Every command asks, and there is hardly ever anything to do, so the imports that do it are late.
"""

from __future__ import annotations

from contextlib import suppress

from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.sessions.rules import unfinished
from ccarchive.store import branches

LOCK = "forget"  # held by whatever deletes or masks, sync included


def finish(home: Home) -> None:
    """Unless it is still running. What cannot be finished now is left for `doctor` to report."""
    if unfinished.listed(home):
        from ccarchive.store.repository import Repository
        from ccarchive.upkeep import forget

        with suppress(OSError, ArchiveError), home.lock(LOCK, patience=0):
            forget.enforce(Repository(home))
    with suppress(OSError, ArchiveError):
        if is_erasing(home):
            from ccarchive.store.repository import Repository
            from ccarchive.upkeep import erasing

            with home.lock(LOCK, patience=0):
                erasing.enforce(Repository(home))


def is_erasing(home: Home) -> bool:
    is_ordered = branches.with_key(home.repository, branches.ERASED, branches.ERASED_KEY)
    if not is_ordered and not branches.read_marker(home.repository, branches.ERASED_FILE):
        return False
    from ccarchive.sessions.rules import erased
    from ccarchive.store.repository import Repository

    return erased.is_unfinished(Repository(home))
