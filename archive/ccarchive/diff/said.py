"""One thing that the user said, with the little of its surroundings that gives it a meaning."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.transcript.records import Record

_ASKED_LENGTH = 1500
_REPLY_LENGTH = 400
_RECORDS_AFTER = 12
_PART_OF_A_WORD = r"[A-Za-z0-9_+/=.-]+"


class Said(NamedTuple):
    line: int
    uuid: str
    time: str | None
    route: str
    text: str
    asked: str = ""  # the dialog's question, or the end of the reply before
    asked_line: int = 0
    reply: str = ""  # how Claude's next reply began
    tools: tuple[str, ...] = ()  # the first tools that Claude then used


def said_in(messages: Sequence[Record]) -> list[Said]:
    found = []
    asked, asked_line = "", 0
    for index, record in enumerate(messages):
        if record.kind == "assistant":
            asked, asked_line = record.text, record.line
        for route, text, question in record.said:
            if route == "prompt" and not record.results:
                question = end_of(asked, _ASKED_LENGTH)
            reply, tools = _response(messages[index + 1 : index + 1 + _RECORDS_AFTER])
            where = (record.line, record.uuid, record.time)
            found.append(Said(*where, route, text, question, asked_line, reply, tools))
        if record.said or record.plan or record.calls:
            asked = ""
    return found


def _response(following: Sequence[Record]) -> tuple[str, tuple[str, ...]]:
    reply = ""
    tools: list[str] = []
    for record in following:
        if record.said:
            break
        if record.kind == "assistant" and not reply:
            reply = start_of(record.text, _REPLY_LENGTH)
        tools += [call.tool for call in record.calls]
    return reply, tuple(dict.fromkeys(tools))


def start_of(text: str, length: int) -> str:
    """Cut between words: half a secret is one that no detector would mask."""
    if len(text) <= length:
        return text
    backwards = text[length - 1 :: -1]
    return re.sub(f"^{_PART_OF_A_WORD}", "", backwards)[::-1].rstrip()


def end_of(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return re.sub(f"^{_PART_OF_A_WORD}", "", text[-length:])
