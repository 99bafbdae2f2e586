"""Tables of sessions and snapshots."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import humanize

from ccarchive.base import times
from ccarchive.base.text import count, one_line, shorten
from ccarchive.sessions.catalog import Entry
from ccarchive.store.manifest import MAIN, agent_of
from ccarchive.views import terminal
from ccarchive.views.terminal import paint, thousands

if TYPE_CHECKING:
    from ccarchive.sessions.threads import ArchivedThread
    from ccarchive.store.snapshots import StoredSnapshot


def size(amount: int) -> str:
    return f"{amount} B" if amount < 1000 else humanize.naturalsize(amount)


def span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length * (2 if unit != "m" else 1):
            return f"{int(seconds // length)}{unit}"
    return f"{max(int(seconds), 0)}s"


def sessions(entries: list[Entry], short: Callable[[str], str], columns: int) -> Iterator[str]:
    now = datetime.now(UTC)
    rows = []
    longest_id = max(len(short(entry.session)) for entry in entries)
    project_width = min(max(columns - longest_id - 52, 8), 16)
    for entry in entries:
        active = times.local(entry.active)
        title = "damaged: run `ccarchive verify`" if entry.damage else entry.title
        rows.append(
            [
                one_line(short(entry.session)),
                f"{span((now - active).total_seconds())} ago" if active else "",
                size(entry.size),
                str(entry.compactions or ""),
                shorten(entry.project.name, project_width),
                f"[{entry.origin[:4]}] {title}" if entry.foreign else title,
            ]
        )
    yield from terminal.table(
        ["SESSION", "AGE", "SIZE", "COMPACTED", "PROJECT", "TITLE"], rows, (1, 2, 3), columns
    )
    if any(entry.foreign for entry in entries):
        yield paint("[…] marks what another machine archived.", "dim")


def own_snapshots(thread: ArchivedThread) -> list[StoredSnapshot]:
    """Oldest first, without the pairs that belong to another of the session's transcripts."""
    listed = [s for s in thread.snapshots() if s.file(thread.file)][::-1]
    return [
        s for s in listed if s.manifest["compaction"] is None or s.manifest["file"] == thread.file
    ]


def snapshots(
    thread: ArchivedThread, label: str, columns: int, one_of_several: bool
) -> Iterator[str]:
    manifest, repository = thread.tip.manifest, thread.tip.repository
    yield paint(shorten(f"{label} · {thread.title}", columns), "bold")
    origin = thread.tip.branch.origin
    machine = "this machine" if origin == repository.origin else f"machine {origin[:4]}"
    shows_machine = one_of_several or origin != repository.origin
    yield from terminal.paragraph(
        manifest["project"]["root"] + (f" · on {machine}" if shows_machine else ""), columns
    )
    yield ""
    rows, previous = [], None
    for snapshot in own_snapshots(thread):
        found, state = (
            snapshot.manifest,
            snapshot.files[thread.file].state if thread.agent else snapshot.main.state,
        )
        moment = times.local(found["time"])
        gap = f"+{span((moment - previous).total_seconds())}" if moment and previous else ""
        previous = moment
        event = f"{found['event']} {found['compaction'] or ''}".strip()
        rows.append(
            [
                snapshot.id[:8],
                times.friendly(found["time"]),
                gap,
                f"{state['lines']:,}",
                size(state["bytes"]),
                event,
            ]
        )
    yield from terminal.table(
        ["SNAPSHOT", "TIME", "SINCE", "LINES", "SIZE", "EVENT"], rows, (2, 3, 4)
    )
    yield from _compactions(thread)
    if thread.file == MAIN:
        yield from _subagents(thread, label)


def _compactions(thread: ArchivedThread) -> Iterator[str]:
    rows, previous = [], None
    for compaction in thread.compactions:
        moment = times.local(compaction["time"])
        gap = f"+{span((moment - previous).total_seconds())}" if moment and previous else ""
        previous = moment
        tokens = (
            f"{thousands(compaction['tokens_before'])} → {thousands(compaction['tokens_after'])}"
        )
        rows.append(
            [
                str(compaction["number"]),
                times.friendly(compaction["time"]),
                gap,
                compaction["trigger"],
                tokens,
            ]
        )
    if rows:
        yield ""
        yield from terminal.table(
            ["COMPACTION", "TIME", "SINCE", "TRIGGER", "TOKENS"], rows, (0, 2)
        )


def _subagents(thread: ArchivedThread, label: str) -> Iterator[str]:
    agents = {file: agent for file in thread.tip.side_files if (agent := agent_of(file))}
    if agents:
        yield from ("", paint(count(len(agents), "subagent"), "dim"))
    for file, agent in agents.items():
        compacted = sum(compaction["file"] == file for compaction in thread.tip.compactions)
        yield one_line(f"{label}/{agent}") + (
            f"  {count(compacted, 'compaction')}" if compacted else ""
        )
