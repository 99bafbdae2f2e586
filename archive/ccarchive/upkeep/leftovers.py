"""What killed writers have left in the repository, where no preview would see it."""

from __future__ import annotations

from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.store import rewrite, strays
from ccarchive.store.repository import Repository


def clear(home: Home) -> None:
    """Whole snapshots get a branch, and unfinished ones are deleted."""
    repository = Repository(home)
    with suppress(OSError, ArchiveError):  # a read-only or damaged one can still be previewed
        if strays.unneeded(repository) or system.listing(repository.objects.staging):
            from ccarchive.upkeep.repair import Repair  # late: there is seldom anything to do

            Repair(repository).run([])
            rewrite.collect(repository)
