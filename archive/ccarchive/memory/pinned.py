"""Pins as the user types them, and as the model gets them."""

from __future__ import annotations

from ccarchive.memory import budget

# A first word that means a command, and never the start of a pin's text.
REMOVING = ("remove", "rm", "delete", "unpin")
LISTING = ("list", "ls")
_HEADING = "The user pinned these words so that they would outlast compaction:"


def fitting(texts: list[str]) -> list[str]:
    return budget.fitting(texts, budget.LIMIT - len(_HEADING), _entry)


def for_model(texts: list[str]) -> list[str]:
    if not texts:
        return []
    return [_HEADING, *map(_entry, texts)]


def _entry(text: str) -> str:
    return f"- {text}"
