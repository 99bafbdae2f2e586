"""The little that later compactions need to know of an earlier one."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ccarchive.diff.facts import Work, work_in
from ccarchive.diff.removal import Removal
from ccarchive.transcript.records import Record

_PROMPT_TAIL = 1500


class Said(NamedTuple):
    line: int
    uuid: str
    time: str | None
    route: str
    text: str
    asked: str  # the dialog's question, or the end of the reply before
    asked_line: int


class Digest(NamedTuple):
    said: list[Said]
    summary: str
    kept: list[str]  # the talk, as opposed to tool output, that stayed word for word
    kept_lines: list[int]
    uuids: str
    messages: int
    work: Work

    @classmethod
    def from_json(cls, row: Any) -> Digest:
        return cls._make([[Said(*said) for said in row[0]], *row[1:-1], Work.from_json(row[-1])])


class Chapter(NamedTuple):
    """A compaction's digest, and whose it is: a fork's early history lies in another session."""

    session: str
    number: int
    digest: Digest


def said_in(messages: list[Record]) -> list[Said]:
    found, reply, reply_line = [], "", 0
    for record in messages:
        if record.kind == "assistant":
            reply, reply_line = _tail(record.text), record.line
        for route, text, question in record.words:
            asked = question or (reply if route == "prompt" and not record.results else "")
            found.append(
                Said(record.line, record.uuid, record.time, route, text, asked, reply_line)
            )
        if record.words or record.calls:
            reply = ""
    return found


def _tail(reply: str) -> str:
    """Cut between words: half a secret is one that no detector would mask."""
    if len(reply) <= _PROMPT_TAIL:
        return reply
    return re.sub(r"(?a)^[\w+/=.-]+", "", reply[-_PROMPT_TAIL:])


def digest(removal: Removal) -> Digest:
    talk = [r.text for r in removal.kept if r.kind == "assistant" or r.attachment == "instructions"]
    return Digest(
        said=said_in(removal.before),
        summary=removal.summary,
        kept=talk + [words.text for record in removal.kept for words in record.words],
        kept_lines=[record.line for record in removal.kept if record.words],
        uuids=" ".join(record.uuid for record in removal.segment),
        messages=len(removal.before),
        work=work_in(removal.before),
    )
