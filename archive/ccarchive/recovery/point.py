"""Where a resumed copy ends, and how full the model's context is there."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.base.errors import BadInputError
from ccarchive.claude import models, usage
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.manifest import PRE
from ccarchive.transcript import context, links, reading
from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record
from ccarchive.transcript.segments import preserved_at_start

ROOM_TO_WORK = 50_000


class Point(NamedTuple):
    line: int | None  # None: at the end of the snapshot
    tokens: int
    window: int
    model: str
    compacted_at: int | None  # the smallest context that was ever compacted automatically
    earlier: Record | None  # the last message of the latest turn that leaves room to work
    mended: dict[Record, str]  # the parents that Claude Code needs to find the whole context

    @property
    def too_full(self) -> bool:
        return usage.is_full(self.tokens, self.window)

    @property
    def large_model(self) -> str:
        """The same model with its 1M window, if that is needed and must be asked for."""
        if models.window_of(self.model) == models.LARGE_WINDOW:
            return ""
        if not usage.is_full(self.tokens, models.WINDOW):
            return ""
        if "opus" in self.model or "sonnet" in self.model:
            return f"{models.canonical(self.model)}[1m]"
        return ""


def find_point(thread: ArchivedThread, line: int | None = None, at: str | None = None) -> Point:
    """At a line, at a stored time, or else at the end."""
    if thread.agent:
        raise BadInputError("A subagent cannot be resumed. Leave out /AGENT to resume its session.")
    transcript, newest = thread.transcript(), thread.newest()
    line = _last_line(thread, line, at)
    if line is None:
        segment = transcript.segment(len(transcript.boundaries))
        closing = _closing_boundary(thread, newest)
    else:
        index = len([position for position in transcript.boundaries if position.line <= line])
        segment = [record for record in transcript.segment(index) if record.line <= line]
        closing = None
    messages = context.context(segment, (), closing)
    if not messages:
        raise BadInputError(
            "There are no messages up to that point, so there is nothing to resume."
        )
    if closing and any(r.kind == "assistant" and r.line > messages[-1].line for r in segment):
        # The user rewound. Claude Code would resume the abandoned branch, as it comes last.
        line = max([messages[-1].line, *(r.line for r in segment if r.uuid == closing.leaf)])
    sizes = _sizes(messages, preserved_at_start(segment))
    model = next((m.model for m in reversed(messages) if m.model and m.tokens), "")
    compacted = [(c["trigger"], c["tokens_before"] or 0) for c in newest.compactions]
    window = models.window_of(model, max([*sizes, *(tokens for _, tokens in compacted)]))
    automatic = [tokens for trigger, tokens in compacted if trigger == "auto" and tokens]
    return Point(
        line=line,
        tokens=sizes[-1],
        window=window,
        model=model,
        compacted_at=min(automatic, default=None),
        earlier=_latest_pause(messages, sizes, window - ROOM_TO_WORK),
        mended=links.mended(segment, closing),
    )


def _last_line(thread: ArchivedThread, line: int | None, at: str | None) -> int | None:
    where = f"at line {line}"
    if at:
        line, where = reading.last_line_by(thread.transcript(), at), "by that time"
    if line is None:
        return None
    total = reading.line_count(thread.transcript())
    if not 1 <= line <= total:
        raise BadInputError(
            f"This snapshot has lines 1 to {total}, and nothing {where}. "
            f"See `ccarchive show {thread.tip.id[:10]}`."
        )
    return line


def _closing_boundary(thread: ArchivedThread, newest: ArchivedThread) -> Boundary | None:
    """The boundary that follows a snapshot from before a compaction."""
    manifest = thread.tip.manifest
    if manifest["event"] != PRE or manifest["file"] != thread.file:
        return None
    compaction = newest.compaction(manifest["compaction"])
    transcript = newest.transcript(compaction)
    index = transcript.index_of(compaction["uuid"])
    if index is None:
        return None
    return transcript.opening(index)[0].boundary


def _sizes(messages: list[Record], stale: set[str]) -> list[int]:
    """Tokens in context after each message: as the API reported, plus a guess for what followed."""
    sizes, tokens = [], 0
    for message in messages:
        if message.tokens and message.uuid not in stale:
            tokens = message.tokens
        else:
            tokens += usage.estimate(message.text)
        sizes.append(tokens)
    return sizes


def _latest_pause(messages: list[Record], sizes: list[int], most_tokens: int) -> Record | None:
    """The end of a turn, or of a step within one."""
    found = None
    for message, following, size in zip(messages, messages[1:], sizes, strict=False):
        if size <= most_tokens and (message.results or following.kind == "user"):
            found = message
    return found
