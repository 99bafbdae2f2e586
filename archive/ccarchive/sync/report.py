"""What one sync did, and what the user should know of it."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, field

from ccarchive.base.text import count

_MOST_NAMED = 5


@dataclass
class Report:
    sent: int = 0
    size: int = 0
    received: int = 0
    purged: bool = False
    erased: int = 0
    forgotten: set[str] = field(default_factory=set)
    outlived: set[str] = field(default_factory=set)  # forgotten, but with later snapshots
    gone_on: set[str] = field(default_factory=set)  # forgotten for its age, but in use again
    copies: dict[str, str] = field(default_factory=dict)  # to the forgotten original
    now_excluded: list[str] = field(default_factory=list)
    no_longer_excluded: list[str] = field(default_factory=list)
    declined: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)
    damaged: set[str] = field(default_factory=set)

    def remarks(self) -> list[str]:
        return [*self._on_exclusions(), *self._on_deletions()]

    def failure(self) -> str:
        if not self.damaged:
            return ""
        return (
            f"Left out of the sync, as damaged here: {', '.join(sorted(self.damaged))}. "
            "Run `ccarchive verify`, which repairs what it can, and sync again."
        )

    def _on_exclusions(self) -> list[str]:
        lines = [f"Excluded, as on another machine: {pattern}" for pattern in self.now_excluded]
        for pattern in self.no_longer_excluded:
            lines.append(f"No longer excluded, as on another machine: {pattern}")
        if self.withheld:
            lines.append(
                f"Not sent, as excluded: {_sessions(self.withheld)}. What was archived before the "
                "exclusion stays until you run `ccarchive forget --project PATH`."
            )
        if self.declined:
            lines.append(
                f"Not taken, as excluded: {_sessions(self.declined)}. To delete that from the "
                "remote, run `ccarchive forget --project PATH` on the machine that sent it."
            )
        return lines

    def _on_deletions(self) -> list[str]:
        lines = []
        if self.forgotten:
            lines.append(f"Forgot {_sessions(self.forgotten)}, as ordered on another machine.")
        if self.erased:
            lines.append(f"Erased {count(self.erased, 'text')}, as ordered on another machine.")
        for session in sorted(self.gone_on):
            lines.append(
                f"{session} was forgotten for its age, but has gone on. "
                "Its earlier snapshots are gone, and it is still being archived."
            )
        for session in sorted(self.outlived):
            lines.append(
                f"{session} was forgotten, but has later snapshots, which were kept and still "
                f"hold its text. To delete them too: ccarchive forget {session}"
            )
        for copy, original in sorted(self.copies.items()):
            advice = f"To delete it too: ccarchive forget {copy}"
            if os.path.isabs(copy):
                advice = "It is Claude Code's own file, and is not archived."
            lines.append(
                f"{copy} is a fork or restored copy of the forgotten session {original}, and "
                f"still holds its text. {advice}"
            )
        if self.purged:
            lines.append(
                "What was forgotten or erased has been taken off the remote's branch. Until the "
                "host collects garbage it may retain it, encrypted, as may its backups and clones."
            )
        return lines


def _sessions(sessions: Collection[str]) -> str:
    named = sorted(sessions)[:_MOST_NAMED]
    if len(sessions) > len(named):
        named.append("…")
    return f"{count(len(sessions), 'session')} ({', '.join(named)})"
