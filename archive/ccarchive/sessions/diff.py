"""The library's Diff."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ccarchive.diff.digest import Chapter
from ccarchive.diff.facts import Facts
from ccarchive.diff.findings import Finding
from ccarchive.diff.lost import Losses, Lost
from ccarchive.diff.removal import Removal
from ccarchive.sessions.compaction import Compaction
from ccarchive.transcript.given_back import Given
from ccarchive.transcript.records import Record


@dataclass(frozen=True)
class Diff:
    """What a compaction removed from the context, and what its summary seems to lack."""

    session: str
    agent: str | None
    title: str
    removal: Removal
    facts: Facts
    compaction: Compaction | None = None
    total: int = 0
    spans: tuple[int, ...] = ()  # the compactions, if more than one
    losses: Losses = field(default_factory=lambda: Losses([], [], 0))
    findings: tuple[Finding, ...] = ()
    given_back: tuple[Given, ...] = ()  # to the model, just after the compaction
    asked: bool = False  # the user's own Claude is the judge of `losses` and `findings`
    lines_of: str = ""  # the session that the lines refer to, if not this one
    unavailable: bool = False
    incomplete: bool = False
    # A function, so that masking and comparing a diff pass over what no view shows.
    history: Callable[[], list[Chapter]] = field(default=list, repr=False, compare=False)

    @property
    def removed(self) -> tuple[Record, ...]:
        return tuple(self.removal.removed)

    @property
    def kept(self) -> tuple[Record, ...]:
        return tuple(self.removal.kept)

    @property
    def summary(self) -> str:
        return self.removal.summary

    @property
    def lost(self) -> tuple[Lost, ...]:
        return tuple(self.losses.lost)

    @property
    def own(self) -> str:
        """The session that line numbers refer to, unless an item names another."""
        return self.lines_of or self.session

    def was_given_back(self, item: Lost) -> bool:
        return any(
            given.line == item.said.line and item.session.startswith(given.session or self.own)
            for given in self.given_back
        )
