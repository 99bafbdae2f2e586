"""Work that a first `diff` or `search` would otherwise do while the user waits."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.search.index import Index
from ccarchive.sessions import catalog, resolve
from ccarchive.sessions.judging import changes

_SLOW_TO_INDEX = 20_000_000


def run(home: Home, sessions: Collection[str]) -> None:
    """For the sessions that an import has stored. What is quick anyway is left for later."""
    wanted = set(sessions)
    entries = [entry for entry in catalog.load(home) if entry.session in wanted]
    for entry in entries:
        if entry.is_slow_to_diff:
            with suppress(ArchiveError, MemoryError):
                changes.of_thread(home, resolve.thread(home, entry.session))
    if sum(entry.size for entry in entries) >= _SLOW_TO_INDEX:
        Index(home, entries).bring_up_to_date()
