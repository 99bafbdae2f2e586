"""The library's Transcript."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ccarchive.base import times
from ccarchive.base.errors import NotFoundError
from ccarchive.base.home import Home
from ccarchive.sessions.compaction import Compaction, compactions_of, diff_of
from ccarchive.sessions.threads import Thread
from ccarchive.transcript import reading
from ccarchive.transcript.records import Reader, Record

if TYPE_CHECKING:
    from ccarchive.sessions.diff import Diff


@dataclass(frozen=True)
class Transcript:
    """The conversation of a session or of one subagent. Only the parts asked for are read."""

    home: Home = field(repr=False, compare=False)
    thread: Thread = field(repr=False)

    @property
    def session(self) -> str:
        return self.thread.session

    @property
    def agent(self) -> str | None:
        return self.thread.agent

    @property
    def title(self) -> str:
        return self.thread.title

    @property
    def compactions(self) -> tuple[Compaction, ...]:
        return compactions_of(self.home, self.thread)

    @property
    def line_count(self) -> int:
        return reading.line_count(self.thread.transcript())

    @property
    def side_files(self) -> tuple[str, ...]:
        """The names of the session's other files, such as spilled tool results."""
        return tuple(self.thread.side_files())

    def side_file(self, name: str) -> bytes:
        if name not in self.side_files:
            listed = ", ".join(self.side_files[:20]) or "none"
            raise NotFoundError(f"The snapshot has no file {name!r}. It has: {listed}.")
        return self.thread.side_file(name)

    def messages(
        self,
        first: int = 1,
        last: int | None = None,
        user_only: bool = False,
        reader: Reader | None = None,
    ) -> Iterator[Record]:
        """The messages and compaction marks on these lines. `reader` counts unreadable lines."""
        selection = reading.Selection(first, last, user_only)
        return reading.select(self.thread.transcript(), selection, reader)

    def around(
        self, line: int, radius: int = 4, user_only: bool = False, reader: Reader | None = None
    ) -> list[Record]:
        """The first message at or after `line`, with `radius` messages on each side."""
        return reading.around(self.thread.transcript(), line, radius, user_only, reader)

    def line_at(self, time: str) -> int:
        """The first line from a time, which is typed as on the command line."""
        return reading.first_line_from(self.thread.transcript(), self.thread.moment(time))

    def lines_between(self, since: str | None, until: str | None) -> tuple[int, int | None]:
        """The first and last line of a span of time. Either end may be open."""
        segments = self.thread.transcript()
        first, start = 1, ""
        if since:
            start = self.thread.moment(since)
            first = reading.first_line_from(segments, start)
        if not until:
            return first, None
        if start:
            end = times.parse(until, end=True, not_before=start)
        else:
            end = self.thread.moment(until, end=True)
        return first, reading.last_line_by(segments, end)

    def diff(self, number: int | None = None) -> Diff:
        """Of compaction `number` or the latest; with none, of the cleared tool results."""
        return diff_of(self.home, self.thread, number)
