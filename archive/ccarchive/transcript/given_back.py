"""The user's earlier words as ccarchive gives them to the model, and as a transcript keeps them.

Claude Code writes what a hook gave the model into the transcript. That is the only record of what
was given back, so it is synced, erased and forgotten with the session.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ccarchive.transcript.records import Record

ATTACHMENT = "hook_additional_context"
OPENING, CLOSING = "<earlier-user-words>", "</earlier-user-words>"
HANDOFF = "This is a handoff from an earlier session in this project."
GOAL = "Goal"  # the label of a handoff's line that states it
_DAY = r"\d{4}-\d\d-\d\d"
_ITEM = (
    rf"(?ms)^(?:(?P<day>{_DAY}):\n)?"
    r"- (?:line (?P<line>\d+)|note)(?: of (?P<session>[^\n\"]+?))?"
    r'(?:, answering "(?P<question>[^\n]*?)")?: "(?P<text>.*?)"'
    rf"(?=\n- (?:line \d|note)|\n{_DAY}:\n- |\n\Z)"
)


class Given(NamedTuple):
    text: str
    line: int = 0  # 0 for what was written into a handoff by hand
    session: str = ""  # the start of the id, if the line is in another session
    question: str = ""
    day: str = ""


def block(items: Iterable[Given]) -> str:
    lines, day = [OPENING], ""
    for item in items:
        if item.day and item.day != day:
            day = item.day
            lines.append(f"{day}:")
        lines.append(entry(item))
    return "\n".join([*lines, CLOSING])


def entry(item: Given) -> str:
    label = "note"
    if item.line:
        label = f"line {item.line}"
    if item.session:
        label += f" of {item.session}"
    if item.question:
        label += f', answering "{" ".join(item.question.split())}"'
    return f'- {label}: "{item.text}"'


def found_in(records: Iterable[Record]) -> list[Given]:
    """Only what a hook added counts: the same text in a tool's output is just output."""
    found = []
    for record in records:
        if record.attachment == ATTACHMENT:
            found += parse(record.text)
    return found


def parse(text: str) -> list[Given]:
    inside = text.partition(f"\n{OPENING}\n")[2].rpartition(CLOSING)[0]
    found, day = [], ""
    for item in re.finditer(_ITEM, inside):
        day = item["day"] or day
        line = int(item["line"] or 0)
        found.append(Given(item["text"], line, item["session"] or "", item["question"] or "", day))
    return found
