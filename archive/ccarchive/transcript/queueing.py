"""Prompts typed in mid-turn, which older versions of Claude Code record only as queue rows."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.transcript import speech
from ccarchive.transcript.lines import Json, mapping, string

# A removal and the attachment for the same prompt lie within a few lines of each other.
_NEAR = 12


class Queued(NamedTuple):
    line: int
    time: str | None
    text: str


class Queue:
    """Fed queue rows and attachments; gives the prompts for which there are only the rows."""

    def __init__(self) -> None:
        self._waiting: list[Queued] = []
        self._delivered: list[tuple[int, Queued]] = []
        self._attached: list[tuple[int, str]] = []

    def add_row(self, line: int, data: Json) -> None:
        operation, text = data.get("operation"), speech.prompt_text(data.get("content"))
        if operation == "enqueue":
            self._waiting.append(Queued(line, string(data.get("timestamp")) or None, text))
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            # Older versions do not say which entry left; the user's go before notifications.
            entry = min(self._waiting, key=lambda e: (e.text != text, e.text.startswith("<")))
            self._waiting.remove(entry)
            if operation == "remove":
                self._delivered.append((line, entry))

    def add_attachment(self, line: int, data: Json) -> None:
        prompt = mapping(data.get("attachment")).get("prompt")
        self._attached.append((line, speech.prompt_text(prompt)))

    def take_unattached(self) -> list[Queued]:
        """Each attachment stands for one delivery: that of its text, or else the one beside it."""
        delivered, self._delivered = self._delivered, []
        attached, self._attached = self._attached, []
        reworded = []
        for line, text in attached:
            same = [(at, entry) for at, entry in delivered if entry.text.strip() == text.strip()]
            if not _drop_nearest(delivered, same, line):
                reworded.append(line)
        for line in reworded:
            beside = [(at, entry) for at, entry in delivered if abs(at - line) <= _NEAR]
            _drop_nearest(delivered, beside, line)
        return [entry for _, entry in delivered]


def _drop_nearest(
    delivered: list[tuple[int, Queued]], candidates: list[tuple[int, Queued]], line: int
) -> bool:
    earlier = [(at, entry) for at, entry in candidates if entry.line < line]
    if earlier:
        delivered.remove(min(earlier, key=lambda delivery: abs(delivery[0] - line)))
    return bool(earlier)
