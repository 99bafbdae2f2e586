"""Tables of sessions and snapshots."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import TYPE_CHECKING

import humanize

from ccarchive.base import times
from ccarchive.base.text import count, one_line, shorten
from ccarchive.sessions.session import Session
from ccarchive.views import terminal
from ccarchive.views.terminal import paint, thousands

if TYPE_CHECKING:
    from ccarchive.sessions.compaction import Compaction
    from ccarchive.sessions.snapshot import Snapshot

# The unit, its length, and the span from which it is used.
_SPANS = (("d", 86400, 2 * 86400), ("h", 3600, 2 * 3600), ("m", 60, 60))


def size(amount: int) -> str:
    if amount < 1000:
        return f"{amount} B"
    return humanize.naturalsize(amount)


def span(seconds: float) -> str:
    for unit, length, shortest in _SPANS:
        if seconds >= shortest:
            return f"{int(seconds // length)}{unit}"
    return f"{max(int(seconds), 0)}s"


def age(time: str) -> str:
    if moment := times.local(time):
        return f"{span((datetime.now(UTC) - moment).total_seconds())} ago"
    return ""


def title(session: Session) -> str:
    words = session.title
    if session.damage:
        words = "damaged: run `ccarchive verify`"
    if session.foreign:
        return f"[{session.origin[:4]}] {words}"
    return words


def sessions(listed: list[Session], short: Callable[[str], str], columns: int) -> Iterator[str]:
    labels = [one_line(short(session.id)) for session in listed]
    project_width = min(max(columns - max(map(len, labels)) - 52, 8), 16)
    rows = [
        [
            label,
            age(session.active),
            size(session.size),
            str(session.compaction_count or ""),
            shorten(session.project.name, project_width),
            title(session),
        ]
        for label, session in zip(labels, listed, strict=True)
    ]
    yield from terminal.table(
        ["SESSION", "AGE", "SIZE", "COMPACTED", "PROJECT", "TITLE"], rows, (1, 2, 3), columns
    )
    if any(session.foreign for session in listed):
        yield paint("[…] marks what another machine archived.", "dim")


def history(latest: Snapshot, label: str, columns: int, one_of_several: bool) -> Iterator[str]:
    """One machine's snapshots of a session, then its compactions and subagents."""
    yield paint(shorten(f"{label} · {latest.transcript.title}", columns), "bold")
    place = latest.project.root
    if latest.foreign:
        place += f" · on machine {latest.origin[:4]}"
    elif one_of_several:
        place += " · on this machine"
    yield from terminal.paragraph(place, columns)
    yield ""
    yield from _snapshots(latest.lineage)
    if compactions := latest.transcript.compactions:
        yield ""
        yield from _compactions(compactions)
    if subagents := latest.subagents:
        yield from ("", paint(count(len(subagents), "subagent"), "dim"))
    for subagent in subagents:
        row = one_line(f"{label}/{subagent.agent}")
        if subagent.compactions:
            row += f"  {count(len(subagent.compactions), 'compaction')}"
        yield row


def _snapshots(listed: Sequence[Snapshot]) -> Iterator[str]:
    gaps = _gaps([snapshot.time for snapshot in listed])
    rows = [
        [
            snapshot.id[:8],
            times.friendly(snapshot.time),
            gap,
            f"{snapshot.lines:,}",
            size(snapshot.size),
            _event(snapshot),
        ]
        for snapshot, gap in zip(listed, gaps, strict=False)
    ]
    return terminal.table(["SNAPSHOT", "TIME", "SINCE", "LINES", "SIZE", "EVENT"], rows, (2, 3, 4))


def _event(snapshot: Snapshot) -> str:
    event = f"{snapshot.event} {snapshot.compaction or ''}".strip()
    if snapshot.altered:
        return f"{event} (altered)"
    return event


def _compactions(listed: Sequence[Compaction]) -> Iterator[str]:
    gaps = _gaps([compaction.time for compaction in listed])
    rows = [
        [
            str(compaction.number),
            times.friendly(compaction.time),
            gap,
            compaction.trigger,
            f"{thousands(compaction.tokens_before)} → {thousands(compaction.tokens_after)}",
        ]
        for compaction, gap in zip(listed, gaps, strict=False)
    ]
    return terminal.table(["COMPACTION", "TIME", "SINCE", "TRIGGER", "TOKENS"], rows, (0, 2))


def _gaps(stamps: list[str]) -> Iterator[str]:
    """How long after the one before it each time is."""
    yield ""
    for earlier, later in pairwise(map(times.local, stamps)):
        if earlier and later:
            yield f"+{span((later - earlier).total_seconds())}"
        else:
            yield ""
