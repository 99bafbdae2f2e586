"""Whether a summary conveys a clause.

A long summary holds most of a project's words somewhere, so a clause is held against one
passage at a time, and words count for less the more passages have them.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from enum import Enum
from functools import cached_property

from ccarchive.diff.digest import Digest
from ccarchive.diff.judge import decisions, terms

_PASSAGE_LENGTH = 300
_SHORTEST_QUOTATION = 12
_OPENING_QUOTED = 50
_ABRIDGED_TERMS, _ABRIDGED_SHARE = 5, 0.7
_PREAMBLE = re.compile(
    r"\AThis session is being continued.*?\n|\nIf you need specific details.*", re.S
)
# A few words do not show their language: kanji alone, or Latin letters alone.
_KINDRED = {"ja": ("CJK",), "LATIN": ("en",)}
_LITERAL = r"[A-Za-z0-9][A-Za-z0-9_./#-]*[A-Za-z0-9]|[0-9]"


class Verdict(Enum):
    CONVEYED = "conveyed"
    MISSING = "missing"
    UNKNOWN = "unknown"


class Summary:
    def __init__(self, digest: Digest) -> None:
        self.said = [said.text for said in digest.said if said.route != "plan"]
        self.summary = _PREAMBLE.sub("", digest.summary)
        self.text = "\n".join([self.summary, *digest.kept])
        self.squeezed = terms.squeeze(self.text)

    def quotes(self, text: str) -> bool:
        squeezed = terms.squeeze(text)
        if len(squeezed.encode()) >= _SHORTEST_QUOTATION:
            return squeezed in self.squeezed
        return squeezed in self._quotations  # "yes" is in every summary, but seldom quoted

    def judge(self, clause: str, language: str, share: float) -> Verdict:
        """`share` is how much of the clause one passage must hold."""
        if self.quotes(clause):
            return Verdict.CONVEYED
        wanted = terms.terms(clause)
        if self._holds(clause, wanted, share):
            return Verdict.CONVEYED
        if language in (self.language, *_KINDRED.get(self.language, ())):
            return Verdict.MISSING
        literals = terms.terms(" ".join(_literals(clause, language)))
        if literals and self._holds(clause, literals, share):
            return Verdict.CONVEYED
        # Across languages a loss shows in a name that is gone, or in a gap among quotations.
        gone = not literals <= self._places.keys() or self._quotes_originals
        return Verdict.MISSING if gone else Verdict.UNKNOWN

    def abridges(self, text: str) -> bool:
        """Whether the summary quotes the message's opening, or has a line made of its words."""
        if self.quotes(text[:_OPENING_QUOTED]):
            return True
        own = terms.terms(text)
        hits = Counter(index for term in own for index in self._places.get(term, ()))
        return any(
            found >= _ABRIDGED_TERMS
            and found >= _ABRIDGED_SHARE * len(terms.terms(self._passages[index]))
            for index, found in hits.items()
        )

    @cached_property
    def language(self) -> str:
        return terms.language(re.sub(r"```.*?```|`[^`\n]*`", "", self.summary, flags=re.S))

    @cached_property
    def _quotes_originals(self) -> bool:
        """Whether the summary lists most of the user's messages untranslated."""
        own = terms.squeeze(self.summary)
        foreign = [text for text in self.said if terms.language(text) != self.language]
        quoted = sum(terms.squeeze(text)[:_OPENING_QUOTED] in own for text in foreign)
        return quoted >= max(2, len(foreign) / 2)

    def _holds(self, clause: str, wanted: set[str], share: float) -> bool:
        weights = {term: self._weight(term) for term in wanted}
        found: Counter[int] = Counter()
        for term, weight in weights.items():
            for index in self._places.get(term, ()):
                found[index] += weight  # type: ignore[assignment]
        passages = [i for i, weight in found.items() if weight >= share * sum(weights.values())]
        if decisions.binds(clause):
            # A rule with another figure, or without its "not", is another rule.
            figures = {term for term in wanted if term.isdigit() and len(term) > 1}
            passages = [i for i in passages if all(i in self._places.get(f, ()) for f in figures)]
            if decisions.prohibits(clause):
                return any(self._forbids(index, wanted) for index in passages)
        return bool(passages)

    def _forbids(self, index: int, wanted: set[str]) -> bool:
        passage = self._passages[index]
        sentences = [passage[start:end] for start, end in terms.clauses(passage)]
        return any(decisions.negates(s) and terms.terms(s) & wanted for s in sentences)

    def _weight(self, term: str) -> float:
        return math.log(1 + (len(self._passages) + 20) / (2 + len(self._places.get(term, ()))))

    @cached_property
    def _passages(self) -> list[str]:
        found: list[str] = []
        for line in re.sub(r"```.*?```", "", self.text, flags=re.S).split("\n"):
            if len(line) <= _PASSAGE_LENGTH:
                found += [line] if line.strip() else []
            else:
                spans = terms.clauses(line)
                found += [
                    line[a[0] : b[1]] for a, b in zip(spans, spans[1:] or spans, strict=False)
                ]
        return found

    @cached_property
    def _places(self) -> dict[str, set[int]]:
        places: dict[str, set[int]] = {}
        for index, passage in enumerate(self._passages):
            for term in terms.terms(passage):
                places.setdefault(term, set()).add(index)
        return places

    @cached_property
    def _quotations(self) -> set[str]:
        quoted = re.findall(r'(?=["“「\']([^"”」\n]{1,40}?)["”」\'](?!\w))', self.text)
        listed = re.findall(r"(?m)^\W*(?:\d+[.)] )?(.{1,40})$", self.text)
        return set(map(terms.squeeze, quoted + listed))


def _literals(clause: str, language: str) -> list[str]:
    """Identifiers, paths and numbers: what survives translation."""
    found = re.findall(_LITERAL, clause)
    if language in ("en", "LATIN"):
        return [word for word in found if not word.isalpha() or word[1:] != word[1:].lower()]
    return found
