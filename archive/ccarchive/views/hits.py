"""Search results in the terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from ccarchive.base import times
from ccarchive.base.text import one_line, shorten
from ccarchive.search import tokens
from ccarchive.search.query import Hit
from ccarchive.store.manifest import agent_of
from ccarchive.views import labels, terminal
from ccarchive.views.terminal import argument, paint

_AFTER = 300
_SPILL_LINES = 20


def command(hit: Hit, short: Callable[[str], str], words: Sequence[str] = ()) -> str:
    agent = agent_of(hit.file)
    name = hit.snapshot[:10] if hit.snapshot else short(hit.session)
    if hit.file.startswith("tool-results/"):
        text, start, _ = _first_match(hit.text, words)
        line = hit.file_line + text.count("\n", 0, start)
        lines = f"{max(line - 2, 1)}-{line + _SPILL_LINES}"
        return f"ccarchive show {argument(name)} --file {argument(hit.file)} --line {lines}"
    return f"ccarchive show {argument(f'{name}/{agent}' if agent else name)} --line {hit.line}"


def excerpt(text: str, words: list[str], before: int = 25) -> tuple[str, list[tuple[int, int]]]:
    """The text around the first match, and where the words lie in that."""
    text, first, last = _first_match(text, words)
    start, end = max(first - before, 0), last + _AFTER
    part = "…" * bool(start) + text[start:end].strip() + "…" * (end < len(text))
    pattern = _any_of([" ".join(words), *words, *map(tokens.fold, words)])
    return part, [match.span() for match in pattern.finditer(part)]


def _first_match(text: str, words: Sequence[str]) -> tuple[str, int, int]:
    """The text, normalised if only that matches (as with full-width letters), and the span."""
    match = _any_of([" ".join(words)]).search(text) or _any_of(words).search(text)
    match = match or _any_of([*map(tokens.fold, words)]).search(tokens.fold(text))
    return (match.string, *match.span()) if match else (text, 0, 0)


def _any_of(words: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(r"\s+".join(map(re.escape, word.split())) for word in words), re.I)


def listing(
    hit: Hit, words: list[str], short: Callable[[str], str], title: str, columns: int
) -> Iterator[str]:
    who = " ".join(filter(None, [labels.KINDS[hit.kind], one_line(hit.tool)]))
    parts = [times.friendly(hit.time), who, "removed by compaction" * hit.removed, title]
    yield paint(
        shorten(" · ".join(filter(None, parts)), columns), "bold" if hit.kind == "user" else "dim"
    )
    text, spans = excerpt(hit.text, words, columns // 3)
    yield from (f"  {row}" for row in terminal.marked(text, spans, columns - 2, 2))
    yield "  " + paint(command(hit, short, words), "cyan")
