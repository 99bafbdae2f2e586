"""What the user has said that neither the summary nor the kept messages seem to convey."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ccarchive.diff.digest import Chapter, spoken_in
from ccarchive.diff.judge import prose
from ccarchive.diff.judge.evidence import Comparison, Spoken
from ccarchive.diff.judge.model import Model, shipped
from ccarchive.diff.judge.reading import read
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.judge.verdicts import standing_weights, verdict
from ccarchive.diff.said import Said

_QUOTED_WHOLE = 600


class Lost(NamedTuple):
    said: Said
    missing: list[Span]  # clauses of the text, the one that matters most first
    decision: bool
    question: str
    session: str
    went_at: int
    score: float = 0  # the chance that it is a decision and that the summary lacks it

    @property
    def excerpt(self) -> str:
        """Verbatim: the whole message, or of a long one the clauses that matter."""
        if len(self.said.text) <= _QUOTED_WHOLE:
            return self.said.text
        return prose.excerpt(self.said.text, self.missing, _QUOTED_WHOLE)


class Losses(NamedTuple):
    lost: list[Lost]  # decisions first, and the likeliest first
    unchecked: list[Lost]  # what cannot be compared with a summary in another language
    said: int

    @property
    def decisions(self) -> list[Lost]:
        return [item for item in self.lost if item.decision]

    @property
    def undecidable(self) -> list[Said]:
        return [item.said for item in self.unchecked]

    @property
    def unchecked_rules(self) -> list[Said]:
        return [item.said for item in self.unchecked if item.decision]


def losses(chapters: Sequence[Chapter], model: Model | None = None) -> Losses:
    """What the last chapter's compaction leaves the model without."""
    model = model or shipped()
    thresholds = model.thresholds
    spoken = spoken_in(chapters)
    last = len(chapters) - 1
    if not chapters[last].digest.summary:
        return Losses([], [], len(spoken))
    weights = standing_weights(spoken)

    @cache
    def comparison(index: int) -> Comparison:
        digest = chapters[index].digest
        so_far = spoken[: bisect_right(spoken, index, key=lambda one: one.chapter)]
        return Comparison(so_far, Summary(digest.summary, digest.kept), index)

    def went_at(position: int) -> int:
        for index in range(spoken[position].chapter, last):
            if not chapters[index].digest.summary:
                continue
            then = verdict(comparison(index), position, weights[position], model)
            if then.lost >= thresholds.lost:
                return chapters[index].number
        return chapters[last].number

    lost, unchecked = [], []
    kept_lines = set(chapters[last].digest.kept_lines)
    for position, (said, reading, chapter) in enumerate(spoken):
        if chapter == last and said.line in kept_lines:
            continue
        weight = weights[position]
        found = verdict(comparison(last), position, weight, model)
        if found.comparable and found.lost < thresholds.lost:
            continue
        item = Lost(
            said=said,
            missing=found.missing or [(0, len(said.text))],
            decision=found.is_rule or found.score >= thresholds.decision,
            question=reading.question,
            session=chapters[chapter].session,
            went_at=went_at(position),
            score=round(found.score, 4),
        )
        if found.comparable:
            lost.append(item)
        else:
            unchecked.append(item._replace(decision=weight >= 0.5))
    return Losses(sorted(lost, key=_rank), sorted(unchecked, key=_rank), len(spoken))


def _rank(item: Lost) -> tuple[bool, float]:
    return not item.decision, -item.score


def standing(everything: list[Said]) -> list[tuple[Said, list[Span]]]:
    spoken = [Spoken(s, read(s, shipped()), 0) for s in everything if s.route != "plan"]
    weighed = zip(spoken, standing_weights(spoken), strict=True)
    return [(one.said, one.reading.clauses) for one, weight in weighed if weight >= 0.5]


def excerpt(text: str, spans: list[Span]) -> str:
    return prose.excerpt(text, spans, _QUOTED_WHOLE)
