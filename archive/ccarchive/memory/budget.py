"""Fitting text for the model into what the client passes on whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable

# Past 10,000 UTF-16 units the client sends only a preview. The rest is room for a timestamp.
LIMIT = 9_600


def length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def fit(head: str, items: Iterable[str], tail: str, left_out: Callable[[int], str]) -> str:
    """Items go in whole or not at all, in order of importance, and those left out are counted."""
    room = LIMIT - length(head) - length(tail) - length(left_out(99_999)) - 3
    taken, dropped = [], 0
    for item in items:
        if length(item) < room:
            taken.append(item)
            room -= length(item) + 1
        else:
            dropped += 1
    return "\n".join(filter(None, [head, *taken, left_out(dropped) if dropped else "", tail]))
