"""Opening the index for a question: up to date, and rebuilt if it is broken."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import NamedTuple, TypeVar

from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.search import database as databases
from ccarchive.sessions.catalog import Entry

Answer = TypeVar("Answer")
Progress = Callable[[list[Entry]], Iterable[Entry]]


class Index(NamedTuple):
    """The part of the index that covers `entries`. No lock is held while it answers."""

    home: Home
    entries: list[Entry]
    progress: Progress = iter
    warn: Callable[[str], None] = lambda message: None
    refresh: bool = True  # or else answer at once from what is indexed

    def ask(self, question: Callable[[sqlite3.Connection], Answer]) -> Answer:
        try:
            with suppress(*databases.BROKEN):
                return self._ask(databases.connect(self.home), question)
            with self._locked():
                databases.discard(self.home)
            return self._ask(databases.connect(self.home), question)
        except (OSError, sqlite3.OperationalError) as error:
            self.warn(f"The index cannot be kept ({error}), so it is made afresh for this search.")
            return self._ask(databases.in_memory(), question, kept=False)

    def bring_up_to_date(self) -> None:
        self.ask(lambda database: None)

    def branches(self, database: sqlite3.Connection) -> dict[int, Entry]:
        """By their numbers in the index."""
        named = {entry.branch.name: entry for entry in self.entries}
        rows = database.execute("SELECT id, name FROM branches")
        return {number: named[name] for number, name in rows if name in named}

    def _ask(
        self,
        database: sqlite3.Connection,
        question: Callable[[sqlite3.Connection], Answer],
        kept: bool = True,
    ) -> Answer:
        with closing(database):
            if self.refresh or not kept:
                self._update(database, kept)
            database.execute("BEGIN")
            return question(database)

    def _update(self, database: sqlite3.Connection, kept: bool) -> None:
        tips = dict(database.execute("SELECT name, tip FROM branches"))
        behind = [e for e in reversed(self.entries) if tips.get(e.branch.name) != e.tip]
        if not behind:
            return
        # The readers take 30 ms to import, and most searches find nothing new to read.
        from ccarchive.search import updating

        unread = sum(entry.size for entry in behind if entry.branch.name not in tips)
        locked: Callable[[], AbstractContextManager[object]] = nullcontext
        if kept:
            locked = self._locked
        damage = updating.update(database, self.home, self.progress(behind), unread, locked)
        for session, cause in damage.items():
            self.warn(f"Part of session {session} was not searched. {DamagedError(cause)}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """`forget` takes the first lock for itself, so nothing that it deletes is put back."""
        with self.home.lock("cache", shared=True), self.home.lock("index"):
            yield
