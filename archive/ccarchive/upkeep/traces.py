"""What the home holds of a session outside the repository."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection

from ccarchive.base import cache, health, system
from ccarchive.base.home import Home
from ccarchive.search import database
from ccarchive.sync import files
from ccarchive.upkeep import scrubbing

_DATABASES = ("index.sqlite", "search.sqlite")
_OLD_CACHES = r"(catalog|swept|digests)-\d+"


def drop(home: Home, sessions: Collection[str]) -> None:
    """Drop what caches and logs hold of these sessions, once their branches have been changed."""
    # Readers fill the caches under this lock, so none can put back what is being deleted.
    with home.lock("cache"):
        cache.drop(home, sessions)
        database.drop(home, sessions)
        for path in _databases(home):
            scrubbing.scrub(path)
        home.delete("cache", _OLD_CACHES)
    files.discard_old_mirror(home)
    health.forget(home, set(sessions))


def discard_databases(home: Home, is_tainted: Callable[[str], bool]) -> None:
    """A cache knows more than the archive does, if that was put back from a backup."""
    with home.lock("cache"):
        for path in _databases(home):
            if is_tainted(path):
                system.remove(path)


def _databases(home: Home) -> list[str]:
    paths = [home.path("cache", name) for name in _DATABASES]
    return list(filter(os.path.isfile, paths))
