"""A compaction's summary, taken apart at the headings that Claude Code asks for."""

from __future__ import annotations

import re
from typing import NamedTuple

INTENT, MESSAGES, NEXT_STEP = "Primary Request and Intent", "All User Messages", "Next Step"
CURRENT_WORK, PENDING_TASKS = "Current Work", "Pending Tasks"
PROBLEMS, ERRORS = "Problem Solving", "Errors and Fixes"
CONCEPTS, FILES = "Key Technical Concepts", "Files and Code Sections"
_NAMES = [
    INTENT,
    CONCEPTS,
    FILES,
    ERRORS,
    PROBLEMS,
    MESSAGES,
    PENDING_TASKS,
    CURRENT_WORK,
    NEXT_STEP,
]
_HEADING = (
    rf"(?im)^[#* ]*(?:\d+\.)?[* ]*(?:Optional )?({'|'.join(_NAMES)})s?(?: \(.*?\))?(?:[*:]+|$)"
)
_OPENING = r"(?s)\A.{0,400}?being continued from a previous conversation[^\n]*\n+(?:Summary:\n)?"
# What Claude Code adds for the session that was compacted, such as an order to go straight on.
_CLOSING = (
    r"(?s)\n+(?:If you need specific details from before|Recent messages are preserved"
    r"|(?:Please c|C)ontinue the conversation from where).*"
)


class Section(NamedTuple):
    name: str  # empty if the summary has no such headings
    text: str


def own_text(summary: str) -> str:
    return re.sub(_CLOSING, "", re.sub(_OPENING, "", summary)).strip()


def of(summary: str) -> list[Section]:
    """What stands before the first heading is the summariser's deliberation, and is left out."""
    _, *pieces = re.split(_HEADING, summary)
    if not pieces:
        return [Section("", summary)]
    spelled = {name.lower(): name for name in _NAMES}
    texts = {}
    for heading, text in zip(pieces[::2], pieces[1::2], strict=True):
        texts[spelled.get(heading.lower(), heading)] = re.sub(r"(?m)^ {1,3}", "", text).strip()
    return [Section(name, text) for name, text in texts.items() if text]


def text_of(summary: str, name: str) -> str:
    return dict(of(summary)).get(name, "")
