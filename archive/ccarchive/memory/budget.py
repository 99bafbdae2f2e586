"""Fitting text for the model into what Claude Code passes on whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

# Past 10,000 UTF-16 units Claude Code sends only a preview. The rest is a margin for the lines
# that count what was left out.
LIMIT = 9_600

Item = TypeVar("Item")


def length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def fitting(items: Iterable[Item], room: int, wording: Callable[[Item], str] = str) -> list[Item]:
    """Items go in whole or not at all, a line each, in the order given."""
    taken = []
    for item in items:
        needed = length(wording(item)) + 1
        if needed <= room:
            taken.append(item)
            room -= needed
    return taken
