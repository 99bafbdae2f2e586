"""A conversation as it is read: a card for each message, and each tool call with its result."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ccarchive.base.errors import ArchiveError
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript import speech
from ccarchive.transcript.records import Image, Record, Result
from ccarchive.views import conversation, labels, tools
from ccarchive.views.tools import Tool

_LONGEST_WAIT = 200  # cards held back while a call before them has no result
_SURELY_MARKDOWN = re.compile(r"^(```|#{2,4} |\| ?:?-{3})", re.MULTILINE)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})")


@dataclass(frozen=True)
class Outcome:
    line: int
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()
    note: str = ""

    @property
    def verdict(self) -> str:
        if not self.failed:
            return "result"
        if speech.is_refusal(self.text):
            return "refused"
        if code := _EXIT_CODE.match(self.text):
            return f"failed, exit {code[1]}"
        return "failed"

    @property
    def label(self) -> str:
        return " · ".join(filter(None, [self.verdict.capitalize(), self.note]))


@dataclass(frozen=True)
class Card:
    line: int
    time: str | None
    kind: str  # a record's kind, or "compaction"
    speaker: str
    text: str = ""
    images: tuple[Image, ...] = ()
    tool: Tool | None = None
    outcome: Outcome | None = None

    @property
    def failed(self) -> bool:
        return self.outcome is not None and self.outcome.failed

    @property
    def is_markdown(self) -> bool:
        """What the user typed stays as it was typed, unless it was plainly meant as Markdown."""
        if self.kind == "user":
            return bool(_SURELY_MARKDOWN.search(self.text))
        return self.kind in ("assistant", "summary")

    @property
    def words(self) -> str:
        """What is worth copying."""
        if self.tool:
            return self.tool.main_text
        if self.outcome:
            return self.outcome.text
        return self.text

    def is_from(self, line: int | None) -> bool:
        return self.line == line or (self.outcome is not None and self.outcome.line == line)


def cards(
    records: Iterable[Record], transcript: Transcript | None, user_only: bool = False
) -> Iterator[Card]:
    """The records' transcript numbers the compactions and holds the spilled results."""
    held: list[Card] = []
    unanswered: dict[str, int] = {}  # each call's place in `held`
    for record in records:
        if record.boundary:
            mark = conversation.compaction_mark(record.boundary, transcript)
            held.append(Card(record.line, record.time, "compaction", "", mark))
        elif user_only:
            held += _own_words(record)
        else:
            for result in record.results:
                _pair(held, unanswered.pop(result.call, None), record, result, transcript)
            held += _speech(record)
            for call in record.calls:
                unanswered[call.id] = len(held)
                tool = tools.describe(call)
                held.append(Card(record.line, record.time, "tool_use", tool.name, tool=tool))
        if not unanswered or len(held) - max(unanswered.values()) > _LONGEST_WAIT:
            yield from held
            held, unanswered = [], {}
    yield from held


def without_images(shown: Iterable[Card]) -> list[Card]:
    """For redacting, as a secret in a picture cannot be masked. A placeholder remains."""
    return list(map(_without_images, shown))


def _without_images(card: Card) -> Card:
    if card.outcome:
        card = replace(card, outcome=replace(card.outcome, images=_blank(card.outcome.images)))
    return replace(card, images=_blank(card.images))


def _blank(images: tuple[Image, ...]) -> tuple[Image, ...]:
    return tuple(Image("", "") for _ in images)


def _pair(
    held: list[Card],
    place: int | None,
    record: Record,
    result: Result,
    transcript: Transcript | None,
) -> None:
    outcome = _outcome(record.line, result, transcript)
    if place is None:
        speaker = labels.KINDS["tool_result"]
        held.append(Card(record.line, record.time, "tool_result", speaker, outcome=outcome))
    else:
        held[place] = replace(held[place], outcome=outcome)


def _outcome(line: int, result: Result, transcript: Transcript | None) -> Outcome:
    outcome = Outcome(line, result.text, result.failed, tuple(result.images))
    if not result.spilled:
        return outcome
    missing = replace(outcome, note=f"only a preview: {result.spilled} could not be read")
    if transcript is None:
        return missing
    try:
        whole = transcript.side_file(result.spilled).decode(errors="replace")
    except ArchiveError:
        return missing
    return replace(outcome, text=whole, note="whole; Claude was sent only a preview")


def _own_words(record: Record) -> list[Card]:
    words = labels.own_words(record)
    if not words:
        return []
    return [Card(record.line, record.time, "user", labels.KINDS["user"], words)]


def _speech(record: Record) -> list[Card]:
    """The cards for all of a record but its calls and results."""
    line, time = record.line, record.time
    found = _own_words(record)
    if record.pasted:
        found.append(Card(line, time, "attachment", "Pasted", record.pasted))
    if record.calls and record.prose:
        found.append(Card(line, time, "assistant", labels.KINDS["assistant"], record.prose))
    if not (found or record.calls or record.results) and record.text.strip():
        found.append(Card(line, time, record.kind, labels.speaker(record), record.text))
    if found and record.images:
        found[0] = replace(found[0], images=record.images)
    return found
