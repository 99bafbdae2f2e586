"""Search results in the terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count, one_line, shorten, width, without_colour
from ccarchive.search import tokens
from ccarchive.search.query import Hit
from ccarchive.views import labels, terminal
from ccarchive.views.terminal import argument, paint

if TYPE_CHECKING:
    from ccarchive.search.ranking import Match

_AFTER = 300
_SPILL_LINES = 20


class Listing(NamedTuple):
    words: list[str]
    short: Callable[[str], str]
    columns: int

    def command(self, hit: Hit) -> str:
        """The command that opens a hit."""
        name = (hit.snapshot or "")[:10] or self.short(hit.session)
        if hit.file.startswith("tool-results/"):
            text, start, _ = _first_match(hit.text, self.words)
            line = hit.file_line + text.count("\n", 0, start)
            lines = f"{max(line - 2, 1)}-{line + _SPILL_LINES}"
            return f"ccarchive show {argument(name)} --file {argument(hit.file)} --line {lines}"
        if hit.agent:
            name += f"/{hit.agent}"
        return f"ccarchive show {argument(name)} --line {hit.line}"

    def in_order(self, hits: list[Hit], titles: dict[str, str]) -> list[str]:
        rows = []
        for hit in hits:
            rows += [*self._hit(hit, titles.get(hit.session, ""), ""), ""]
        return rows[:-1]

    def by_session(self, hits: list[Hit], titles: dict[str, str]) -> list[str]:
        groups: dict[str, list[Hit]] = {}
        for hit in hits:
            groups.setdefault(hit.session, []).append(hit)
        rows = []
        for session, group in groups.items():
            rows.append(self._heading(session, titles.get(session, ""), count(len(group), "hit")))
            for hit in group:
                rows += [*self._hit(hit, "", "  "), ""]
        if len(groups) > 1:
            rows += [paint("To rank the sessions by relevance, add --sessions.", "dim"), ""]
        return rows[:-1]

    def ranked(self, matches: list[Match], projects: dict[str, str]) -> list[str]:
        rows = []
        for match in matches:
            rows.append(self._heading(match.session, match.title, count(match.hits, "hit")))
            about = [times.friendly(match.time), projects[match.session]]
            if match.missing:
                about.append(f"without {', '.join(match.missing)}")
            rows.append("  " + paint(shorten(" · ".join(about), self.columns - 2), "dim"))
            if match.example:
                rows += self._passage(match.example, "  ")
            rows.append("")
        return rows[:-1]

    def _heading(self, session: str, title: str, amount: str) -> str:
        label = one_line(self.short(session))
        title = shorten(title, max(self.columns - width(label) - len(amount) - 5, 10))
        return f"{paint(label, 'yellow')}  {paint(title, 'bold')} {paint(f'· {amount}', 'dim')}"

    def _hit(self, hit: Hit, title: str, indent: str) -> Iterator[str]:
        parts = [times.friendly(hit.time), f"{labels.KINDS[hit.kind]} {hit.tool}".strip()]
        if hit.removed:
            parts.append("removed by compaction")
        caption = shorten(" · ".join(filter(None, [*parts, title])), self.columns - len(indent))
        yield indent + paint(caption, {"user": "bold"}.get(hit.kind, "dim"))
        yield from self._passage(hit, indent + "  ")

    def _passage(self, hit: Hit, indent: str) -> Iterator[str]:
        text, spans = excerpt(hit.text, self.words, self.columns // 3)
        for row in terminal.marked(text, spans, self.columns - len(indent), 2):
            yield indent + row
        yield indent + paint(self.command(hit), "cyan")


def excerpt(text: str, words: list[str], before: int = 25) -> tuple[str, list[tuple[int, int]]]:
    """The text around the first match, and where the words lie in that."""
    text, first, last = _first_match(text, words)
    start, end = terminal.word_start(text, first - before), last + _AFTER
    part = text[start:end].strip()
    if start:
        part = "…" + part
    if end < len(text):
        part += "…"
    pattern = _any_of([" ".join(words), *words, *map(tokens.fold, words), *map(tokens.stem, words)])
    return part, [match.span() for match in pattern.finditer(part)]


def _first_match(text: str, words: Sequence[str]) -> tuple[str, int, int]:
    """The text, normalised if only that matches (as with full-width letters), and the span."""
    text = without_colour(text)
    match = (
        _any_of([" ".join(words)]).search(text)
        or _any_of(words).search(text)
        or _any_of([*map(tokens.stem, words)]).search(text)
        or _any_of([*map(tokens.fold, words)]).search(tokens.fold(text))
    )
    if not match:
        return text, 0, 0
    return match.string, match.start(), match.end()


def _any_of(words: Sequence[str]) -> re.Pattern[str]:
    phrases = [r"\s+".join(map(re.escape, word.split())) for word in words]
    return re.compile("|".join(phrases), re.I)
