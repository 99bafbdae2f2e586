"""A summary, indexed so that any text can be held against it.

A long summary holds most of a project's words somewhere, so a clause is held against one
passage at a time, and words count for less the more passages have them.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from ccarchive.diff.judge import cues, terms

_PASSAGE_LENGTH = 300
_PIECE = 12  # bytes: shorter than this, a likeness is chance
_MOST_PIECES, _MOST_PASSAGES = 40, 5
_PREAMBLE = r"(?s)\AThis session is being continued.*?\n|\nIf you need specific details.*"


class Summary:
    def __init__(self, summary: str, kept: Sequence[str] = ()) -> None:
        """`kept` is the talk that stayed in the context word for word."""
        self.own = re.sub(_PREAMBLE, "", summary)
        self.text = "\n".join([self.own, *kept])
        self._forbidding: dict[int, set[str]] = {}

    def quoted_share(self, text: str) -> float:
        """How much of a text stands in the summary, whatever its spacing and punctuation."""
        squeezed = terms.squeeze(text)
        encoded = squeezed.encode()
        if len(encoded) < _PIECE:
            return float(self.times_quoted(squeezed) > 0)
        last = len(encoded) - _PIECE
        starts = [*range(0, last, max(4, last // _MOST_PIECES)), last]
        found = sum(encoded[start : start + _PIECE] in self._pieces for start in starts)
        return found / len(starts)

    def times_quoted(self, squeezed: str) -> int:
        """For a word or two: "yes" is in every summary, but seldom as a quotation."""
        return self._quotations[squeezed]

    def passage_share(self, wanted: set[str]) -> float:
        """How much of these terms the best passage holds."""
        return max(self._shares(wanted).values(), default=0)

    def has_all(self, wanted: set[str]) -> bool:
        return wanted <= self._places.keys()

    def pair_share(self, text: str) -> float:
        """How many of the text's neighbouring terms are neighbours in the summary too."""
        wanted = set(pairwise(terms.terms_in_order(text)))
        return len(wanted & self._pairs) / max(len(wanted), 1)

    def rule_share(self, rule: str) -> float:
        """As `passage_share`, but a rule with another figure, or without its "not", is another."""
        wanted = terms.terms(rule)
        figures = [term for term in wanted if term.isdigit() and len(term) > 1]
        forbids = "forbid" in cues.cues_in(rule)
        shares = self._shares(wanted)
        for index in sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_PASSAGES]:
            has_figures = all(index in self._places.get(figure, ()) for figure in figures)
            if has_figures and (not forbids or self._forbids(index, wanted)):
                return shares[index]
        return 0

    @cached_property
    def language(self) -> str:
        prose = re.sub(r'`[^`\n]*`|"[^"\n]*"', "", terms.without_code(self.own))
        return terms.language(prose)

    def _shares(self, wanted: set[str]) -> dict[int, float]:
        weights = {term: self._weight(term) for term in sorted(wanted)}
        total = sum(weights.values())
        shares: dict[int, float] = {}
        for term, weight in weights.items():
            for index in self._places.get(term, ()):
                shares[index] = shares.get(index, 0) + weight / total
        return shares

    def _forbids(self, index: int, wanted: set[str]) -> bool:
        if index not in self._forbidding:
            sentences = terms.sentences(self._passages[index])
            negated = [sentence for sentence in sentences if "negation" in cues.cues_in(sentence)]
            self._forbidding[index] = terms.terms(" ".join(negated))
        return bool(self._forbidding[index] & wanted)

    def _weight(self, term: str) -> float:
        return math.log(1 + (len(self._passages) + 20) / (2 + len(self._places.get(term, ()))))

    @cached_property
    def _pieces(self) -> set[bytes]:
        squeezed = terms.squeeze(self.text).encode()
        return {squeezed[start : start + _PIECE] for start in range(len(squeezed))}

    @cached_property
    def _passages(self) -> list[str]:
        found = []
        for line in filter(str.strip, terms.without_code(self.text).split("\n")):
            spans = []
            if len(line) > _PASSAGE_LENGTH:
                spans = terms.clauses(line)
            if len(spans) < 2:
                found.append(line)
            for (start, _), (_, end) in pairwise(spans):
                found.append(line[start:end])
        return found

    @cached_property
    def _terms(self) -> list[tuple[str, ...]]:
        return [terms.terms_in_order(passage) for passage in self._passages]

    @cached_property
    def _places(self) -> dict[str, set[int]]:
        places: dict[str, set[int]] = {}
        for index, passage in enumerate(self._terms):
            for term in passage:
                places.setdefault(term, set()).add(index)
        return places

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set().union(*map(pairwise, self._terms))

    @cached_property
    def _quotations(self) -> Counter[str]:
        quoted = re.findall(r'(?=["“「«\']([^"”」»\n]{1,40}?)["”」»\'](?!\w))', self.text)
        listed = re.findall(r'(?m)^[^\w\n"]*(?:\d+[.)] )?([^"\n]{1,40})$', self.text)
        return Counter(filter(None, map(terms.squeeze, quoted + listed)))
