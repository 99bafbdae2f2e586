"""Holding a context against the token counts that the API reported, which know nothing of links."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ccarchive.transcript.records import Record
from ccarchive.transcript.segments import preserved_at_start

_CHARACTERS_PER_TOKEN = 4
# Smaller differences come from the tool list, reminders and the error of estimates.
_NOISE = 5000
_NOISE_SHARE = 0.05
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Disagreement:
    # counted: messages that are called rewound were still sent.
    # dropped: the context shrank, and nothing in the transcript says what left it.
    kind: Literal["counted", "dropped"]
    line: int
    tokens: int


@dataclass(frozen=True)
class Check:
    replies: int = 0  # how many were held against the one before
    disagreements: tuple[Disagreement, ...] = ()

    @property
    def verdict(self) -> Literal["agrees", "disagrees", "unchecked"]:
        if self.disagreements:
            return "disagrees"
        if self.replies:
            return "agrees"
        return "unchecked"


def check(segment: Sequence[Record], messages: Sequence[Record]) -> Check:
    """Compare each reply among `messages`, the context found for `segment`, with the one before."""
    in_context = set(messages)
    stale = preserved_at_start(segment)  # these report the context before the last compaction
    compared, found = 0, []
    previous, between = None, []
    for record in segment:
        if record.uuid in stale:
            continue
        if record not in in_context or not record.tokens_in:
            between.append(record)
            continue
        # Another model counts the same text differently.
        if previous and record.reply != previous.reply and record.model == previous.model:
            compared += 1
            if disagreement := _compare(previous, between, record, in_context):
                found.append(disagreement)
        previous, between = record, []
    return Check(compared, tuple(found))


def _compare(
    previous: Record, between: list[Record], reply: Record, in_context: set[Record]
) -> Disagreement | None:
    rewound = [record for record in between if record.tokens_in]
    if rewound:
        left_out = rewound[-1].tokens - previous.tokens
        added = sum(len(r.text) for r in between if r in in_context) // _CHARACTERS_PER_TOKEN
        unexplained = reply.tokens_in - previous.tokens - added
        if left_out > _NOISE and unexplained >= left_out * _NEARLY_ALL:
            return Disagreement("counted", reply.line, left_out)
    fall = previous.tokens_in - reply.tokens_in
    marked = any(record.clears for record in between)
    if fall > max(_NOISE, previous.tokens_in * _NOISE_SHARE) and not marked:
        return Disagreement("dropped", reply.line, fall)
    return None
