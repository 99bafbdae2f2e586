"""Search results in the terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ccarchive import times
from ccarchive.search import tokens
from ccarchive.search.query import Hit
from ccarchive.store.manifest import agent_of
from ccarchive.text import one_line, shorten
from ccarchive.views import labels, terminal
from ccarchive.views.terminal import argument, paint

_BEFORE, _AFTER = 50, 300


def command(hit: Hit, short: Callable[[str], str]) -> str:
    agent = agent_of(hit.file)
    name = hit.snapshot[:10] if hit.snapshot else short(hit.session)
    if hit.file.startswith("tool-results/"):
        return f"ccarchive show {argument(name)} --file {argument(hit.file)}"
    return f"ccarchive show {argument(f'{name}/{agent}' if agent else name)} --line {hit.line}"


def excerpt(text: str, words: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text around the first match, and where the words lie in that."""
    patterns = [r"\s+".join(map(re.escape, word.split())) for word in [" ".join(words), *words]]
    pattern = re.compile("|".join(patterns), re.I)
    if not pattern.search(text):  # it matched only once normalised, as full-width letters do
        text = tokens.fold(text)
        pattern = re.compile("|".join(re.escape(tokens.fold(word)) for word in words))
    first = re.search(patterns[0], text, re.I) or pattern.search(text)
    start = max(first.start() - _BEFORE, 0) if first else 0
    end = (first.end() if first else 0) + _AFTER
    part = "…" * bool(start) + text[start:end].strip() + "…" * (end < len(text))
    return part, [match.span() for match in pattern.finditer(part)]


def listing(
    hit: Hit, words: list[str], short: Callable[[str], str], title: str, columns: int
) -> Iterator[str]:
    who = " ".join(filter(None, [labels.KINDS[hit.kind], one_line(hit.tool)]))
    parts = [times.friendly(hit.time), who, "removed by compaction" * hit.removed, title]
    yield paint(
        shorten(" · ".join(filter(None, parts)), columns), "bold" if hit.kind == "user" else "dim"
    )
    yield from (f"  {row}" for row in terminal.marked(*excerpt(hit.text, words), columns - 2, 2))
    yield "  " + paint(command(hit, short), "cyan")
