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

_LONGEST_WAIT = 200  # cards between the halves of a pair
_SURELY_MARKDOWN = re.compile(r"^(```|#{2,4} |\| ?:?-{3})", re.MULTILINE)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})")

_SUMMARY_OPENING = (
    r"(?s)\AThis session is being continued[^\n]*\n+"
    r"(?:<system-reminder>.*?</system-reminder>\n+)?(?:Summary:\n)?(?=.*\S)"
)
_CAVEAT = r"<local-command-caveat>[^<]*</local-command-caveat>"
_COMMAND_MESSAGE = r"(?:<command-message>[^<]*</command-message>\s*)?"
_COMMAND = (
    rf"(?s){_COMMAND_MESSAGE}<command-name>(?P<name>[^<]*)</command-name>\s*{_COMMAND_MESSAGE}"
    r"(?:<command-args>(?P<arguments>.*)</command-args>)?"
)
_COMMAND_OUTPUT = r"(?s)<local-command-stdout>(.*)</local-command-stdout>"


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

    @property
    def last_line(self) -> int:
        return max(self.line, (self.outcome or self).line)

    def is_from(self, line: int | None) -> bool:
        return self.line == line or (self.outcome is not None and self.outcome.line == line)


def cards(
    records: Iterable[Record], transcript: Transcript | None, user_only: bool = False
) -> Iterator[Card]:
    """The records' transcript numbers the compactions and holds the spilled results."""
    queue = _Queue()
    for record in records:
        line, time = record.line, record.time
        if record.boundary:
            mark = conversation.compaction_mark(record.boundary, transcript)
            queue.cards.append(Card(line, time, "compaction", "", mark))
        elif user_only:
            queue.cards += _own_words(record)
        else:
            for result in record.results:
                speaker, outcome = labels.KINDS["tool_result"], _outcome(line, result, transcript)
                queue.pair(result.call, Card(line, time, "tool_result", speaker, outcome=outcome))
            queue.cards += _speech(record)
            for call in record.calls:
                tool = tools.describe(call)
                queue.pair(call.id, Card(line, time, "tool_use", tool.name, tool=tool))
        yield from queue.take_if_complete()
    yield from queue.cards


class _Queue:
    """Cards that wait behind a call with no result yet, or a result that precedes its call."""

    def __init__(self) -> None:
        self.cards: list[Card] = []
        self._halves: dict[str, int] = {}  # each one's place, by the call's id

    def pair(self, call: str, half: Card) -> None:
        place = self._halves.pop(call, None)
        if place is None or self.cards[place].kind == half.kind:
            self._halves[call] = len(self.cards)
            self.cards.append(half)
        elif half.tool:
            self.cards[place] = replace(half, outcome=self.cards[place].outcome)
        else:
            self.cards[place] = replace(self.cards[place], outcome=half.outcome)

    def take_if_complete(self) -> list[Card]:
        if self._halves and len(self.cards) - max(self._halves.values()) <= _LONGEST_WAIT:
            return []
        complete, self.cards, self._halves = self.cards, [], {}
        return complete


def without_images(shown: Iterable[Card]) -> list[Card]:
    """For redacting, as a secret in a picture cannot be masked. A placeholder remains."""
    return list(map(_without_images, shown))


def _without_images(card: Card) -> Card:
    if card.outcome:
        card = replace(card, outcome=replace(card.outcome, images=_blank(card.outcome.images)))
    return replace(card, images=_blank(card.images))


def _blank(images: tuple[Image, ...]) -> tuple[Image, ...]:
    return tuple(Image("", "") for _ in images)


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
    if not (found or record.calls or record.results):
        text = _without_boilerplate(record)
        if text.strip():
            found.append(Card(line, time, record.kind, labels.speaker(record), text))
    if found and record.images:
        found[0] = replace(found[0], images=record.images)
    return found


def _without_boilerplate(record: Record) -> str:
    """A slash command as it was typed, its output bare, and a summary from its first words."""
    text = record.text
    if record.kind == "summary":
        return re.sub(_SUMMARY_OPENING, "", text)
    if record.kind != "system":
        return text
    if re.fullmatch(_CAVEAT, text):
        return ""
    if command := re.fullmatch(_COMMAND, text):
        return f"{command['name']} {command['arguments'] or ''}".strip()
    if printed := re.fullmatch(_COMMAND_OUTPUT, text):
        return printed[1]
    return text
