"""The model's inputs for "does the summary lack this?", and what needs no model to tell."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ccarchive.diff.judge import terms
from ccarchive.diff.judge.reading import Reading
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.judge.wording import Features
from ccarchive.diff.said import Said

# Shares of a clause that one passage of the summary holds.
_ABSENT, _MISSING, _HELD = 0.25, 0.5, 0.65
_QUOTED = 0.4
_NEIGHBOURS = 2
_TERSE = 3
_OPENING = 2000
# What a summary in the same language shares, on average, with a message that it does not quote.
_USUAL_CLAUSES, _USUAL_PAIRS = 0.4, 0.3
_LITERAL = r"[A-Za-z0-9][A-Za-z0-9_./#-]*[A-Za-z0-9]"


class Spoken(NamedTuple):
    said: Said
    reading: Reading
    chapter: int  # the index of the stretch between compactions in which it was said

    def text_of(self, spans: Sequence[Span]) -> str:
        return " ".join(self.said.text[start:end] for start, end in sorted(spans))

    @property
    def prose(self) -> str:
        return self.text_of(self.reading.clauses) or self.said.text[:_OPENING]


class Evidence(NamedTuple):
    features: Features
    missing: list[Span]  # the clauses that no passage holds, the most binding first
    rule_absent: bool  # the summary has hardly a trace of a plain rule
    held: bool  # each clause stands in the summary, and so does what an answer stood for
    comparable: bool  # False if the summary is in another language, and nothing else settles it


class _Clause(NamedTuple):
    span: Span
    size: int  # in terms
    share: float  # of it that the summary holds


class Comparison:
    """Everything said so far, against the summary that closes chapter `chapter`."""

    def __init__(self, spoken: Sequence[Spoken], summary: Summary, chapter: int) -> None:
        self.spoken, self.summary, self.chapter = spoken, summary, chapter
        self._quoted: dict[int, float] = {}

    def evidence(self, position: int) -> Evidence:
        one = self.spoken[position]
        reading = one.reading
        clauses = [self._clause(one, span) for span in reading.clauses]
        clauses = [clause for clause in clauses if clause.size]
        question = self._question_share(reading.question)
        features = self._features(position, clauses, question)
        rule_absent, comparable = _lacks_a_rule(reading, clauses), True
        if self._is_untraceable(position):
            features["clauses held"] = max(features["clauses held"], _USUAL_CLAUSES)
            features["pairs held"] = max(features["pairs held"], _USUAL_PAIRS)
            if not self._quotes_originals:
                rule_absent = False
                comparable = bool(_names(one.prose)) or one.chapter < self.chapter
        return Evidence(
            features=features,
            missing=[clause.span for clause in clauses if clause.share < _MISSING],
            rule_absent=rule_absent,
            held=_is_held(reading, clauses, question),
            comparable=comparable,
        )

    def quotes(self, position: int) -> bool:
        """Whether it stands there word for word, and needs no question to be understood."""
        return self._quoted_share(position) == 1 and not self.spoken[position].reading.question

    def _features(self, position: int, clauses: list[_Clause], question: float) -> Features:
        one, summary = self.spoken[position], self.summary
        size = sum(clause.size for clause in clauses)
        held = sum(clause.share * clause.size for clause in clauses)
        terse = 1 / (1 + size / _TERSE)
        quoted = self._quoted_share(position)
        since = min(len(self.spoken) - 1 - position, 50)
        return {
            "quoted": math.sqrt(quoted),
            "quoted each time": self._quoted_each_time(one.said),
            "quoted, but an answer": quoted * terse * bool(one.reading.question),
            "clauses held": held / max(size, 1),
            "pairs held": math.sqrt(summary.pair_share(one.said.text[:_OPENING])),
            "question held": question * terse,
            "reply held": math.sqrt(summary.pair_share(one.said.reply)),
            "neighbours quoted": self._neighbours_quoted(position),
            "earlier": one.chapter < self.chapter,
            "said since": math.log1p(since) / 3,
            "length": math.log1p(size) / 3,
            "pasted": 1 - min(len(one.prose) / max(len(one.said.text), 1), 1),
            "then only talks": not one.said.tools,
            "summary length": math.log(min(max(len(summary.text), 7000), 25_000) / 13_000),
        }

    def _clause(self, one: Spoken, span: Span) -> _Clause:
        text = one.text_of([span])
        wanted = terms.terms(text)
        share = self.summary.quoted_share(text)
        if share < 1 and span in one.reading.rules:
            share = self.summary.rule_share(text)
        elif share < 1:
            share = max(share, self.summary.passage_share(wanted))
        return _Clause(span, len(wanted), share)

    def _question_share(self, question: str) -> float:
        """A bare "go with A" is conveyed if what A stood for is."""
        parts = map(terms.terms, terms.sentences(question))
        return max((self.summary.passage_share(p) for p in parts if len(p) > 1), default=0)

    def _quoted_share(self, position: int) -> float:
        if position not in self._quoted:
            self._quoted[position] = self.summary.quoted_share(self.spoken[position].prose)
        return self._quoted[position]

    def _quoted_each_time(self, said: Said) -> float:
        """One "yes" in the summary does not stand for five in the session."""
        if len(said.text) > 40:
            return 0
        squeezed = terms.squeeze(said.text)
        return min(self.summary.times_quoted(squeezed) / self._times_said[squeezed], 1)

    def _neighbours_quoted(self, position: int) -> float:
        nearby = range(max(position - _NEIGHBOURS, 0), position + _NEIGHBOURS + 1)
        quoted = [
            self._quoted_share(other) > _QUOTED
            for other in nearby
            if other != position
            and other < len(self.spoken)
            and self.spoken[other].chapter == self.spoken[position].chapter
        ]
        if not quoted:
            return 0.5
        return sum(quoted) / len(quoted)

    def _is_untraceable(self, position: int) -> bool:
        """Words that a translation lacks are no sign of loss, though a name that is gone is."""
        one = self.spoken[position]
        if self._quoted_share(position) >= _QUOTED or not self._is_foreign(one):
            return False
        return self.summary.has_all(_names(one.prose))

    def _is_foreign(self, one: Spoken) -> bool:
        # A word or two do not show their language; the question that they answer does.
        languages = {terms.language(f"{one.prose} {one.reading.question}"), self.summary.language}
        return len(languages - {""}) == 2

    @cached_property
    def _times_said(self) -> Counter[str]:
        texts = (one.said.text for one in self.spoken)
        return Counter(terms.squeeze(text) for text in texts if len(text) <= 40)

    @cached_property
    def _quotes_originals(self) -> bool:
        """Whether the summary lists the latest messages untranslated, so that a gap is a loss."""
        latest = range(len(self.spoken))[-20:]
        foreign = [
            position
            for position in latest
            if self.spoken[position].chapter == self.chapter
            and self._is_foreign(self.spoken[position])
        ]
        quoted = sum(self._quoted_share(position) > _QUOTED for position in foreign)
        return quoted >= max(2, len(foreign) / 2)


def _lacks_a_rule(reading: Reading, clauses: list[_Clause]) -> bool:
    """A hedged wish counts as one where the summary quotes the request and leaves just it out."""
    if any(clause.span in reading.rules and clause.share < _ABSENT for clause in clauses):
        return True
    quoted = sum(clause.size for clause in clauses if clause.share == 1)
    wishes = [clause for clause in clauses if clause.span in reading.wishes]
    return quoted > _TERSE and any(clause.share == 0 for clause in wishes)


def _is_held(reading: Reading, clauses: list[_Clause], question: float) -> bool:
    if sum(clause.size for clause in clauses) <= _TERSE and not reading.rules:
        return question >= _HELD and len(terms.terms(reading.question)) > _TERSE
    for clause in clauses:
        if clause.share < _MISSING or (clause.share < _HELD and clause.span not in reading.rules):
            return False
    return True


def _names(text: str) -> set[str]:
    """Identifiers, paths and numbers: what survives translation."""
    found = re.findall(_LITERAL, text)
    if terms.language(text) != "other script":
        found = [word for word in found if re.search(r"[_./#\d]|.[A-Z]", word)]
    return terms.terms(" ".join(found))
