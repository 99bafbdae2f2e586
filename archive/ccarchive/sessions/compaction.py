"""The library's Compaction."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ccarchive.base.home import Home
from ccarchive.sessions.threads import Thread

if TYPE_CHECKING:
    from ccarchive.sessions.diff import Diff


@dataclass(frozen=True)
class Compaction:
    """One replacement of the model's context by a summary."""

    session: str
    agent: str | None
    number: int
    uuid: str
    time: str
    trigger: str
    tokens_before: int | None
    tokens_after: int | None
    home: Home = field(repr=False, compare=False)
    thread: Thread = field(repr=False, compare=False)

    @property
    def line(self) -> int | None:
        """Where it stands in the newest transcript; None if that was rewritten without it."""
        boundaries = self.thread.transcript().boundaries
        return next((found.line for found in boundaries if found.uuid == self.uuid), None)

    def diff(self) -> Diff:
        """What it removed, and which of the user's words it lost."""
        return diff_of(self.home, self.thread, self.number)


def compactions_of(home: Home, thread: Thread) -> tuple[Compaction, ...]:
    return tuple(
        Compaction(
            session=thread.session,
            agent=thread.agent,
            number=row["number"],
            uuid=row["uuid"],
            time=row["time"],
            trigger=row["trigger"],
            tokens_before=row["tokens_before"],
            tokens_after=row["tokens_after"],
            home=home,
            thread=thread,
        )
        for row in thread.compactions
    )


def diff_of(home: Home, thread: Thread, number: int | None) -> Diff:
    from ccarchive.sessions.judging import (
        changes,  # the judge would add a tenth to `show` and `restore`
    )

    return changes.of_thread(home, thread, number)
