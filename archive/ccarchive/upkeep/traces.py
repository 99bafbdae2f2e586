"""What the home holds of a session outside the repository."""

from __future__ import annotations

from collections.abc import Collection

from ccarchive.base import cache, health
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
        for name in _DATABASES:
            scrubbing.scrub(home.path("cache", name))
        home.delete("cache", _OLD_CACHES)
    files.discard_old_mirror(home)
    health.forget(home, set(sessions))
