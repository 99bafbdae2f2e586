"""The two-line rows of every list. They are styled text, so no archived word is read as markup."""

from __future__ import annotations

import re

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from ccarchive.base.text import one_line
from ccarchive.views.terminal import word_start

_LONGEST = 400  # more than any terminal is wide
_MATCH = "not dim bold yellow"
_LEAD = 8  # characters shown before a match


def line(text: str) -> Text:
    return Text(one_line(text[:_LONGEST]))


def row(headline: str, facts: list[str], words: str = "", passage: str = "") -> Text:
    """`words` are marked, and `passage` is shown from the first of them."""
    top = line(headline)
    bottom = Text("  " + " · ".join(filter(None, facts)), "dim")
    if passage:
        bottom.append(f" · {from_match(passage, words)}")
    if pattern := pattern_of(words):
        for part in (top, bottom):
            part.highlight_regex(pattern, _MATCH)
    return Text("\n").join([top, bottom])


def marked(segments: list[Segment], pattern: re.Pattern[str] | None) -> list[Segment]:
    """A row of the conversation, with the words that were searched for marked."""
    if pattern is None:
        return segments
    pieces = []
    for text, style, _ in segments:
        for index, piece in enumerate(pattern.split(text)):
            is_match = index % 2 == 1
            if is_match:
                pieces.append(Segment(piece, Style.parse(f"{_MATCH} underline")))
            else:
                pieces.append(Segment(piece, style))
    return pieces


def from_match(text: str, words: str) -> str:
    pattern = pattern_of(words)
    match = pattern and pattern.search(text)
    start = 0
    if match:
        start = word_start(text, match.start() - _LEAD)
    if not start:
        return one_line(text[:_LONGEST])
    return "…" + one_line(text[start : start + _LONGEST])


def pattern_of(words: str) -> re.Pattern[str] | None:
    found = sorted(words.replace('"', " ").split(), key=len, reverse=True)
    if not found:
        return None
    return re.compile(f"({'|'.join(map(re.escape, found))})", re.IGNORECASE)
