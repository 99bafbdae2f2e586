"""What the user has said that neither the summary nor the kept messages seem to convey."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccarchive.diff.digest import Chapter, spoken_in
from ccarchive.diff.judge import prose
from ccarchive.diff.judge.evidence import Comparison
from ccarchive.diff.judge.model import Model, shipped
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.judge.verdicts import LIKELY, Verdict, standing_weights, verdict
from ccarchive.diff.said import Said

_QUOTED_WHOLE = 600


class Lost(NamedTuple):
    said: Said
    missing: list[Span]  # clauses of the text, the one that matters most first
    decision: bool
    question: str
    session: str
    went_at: int
    score: float  # the chance that it is a decision and that the summary lacks it

    @property
    def excerpt(self) -> str:
        """Verbatim: the whole message, or of a long one the clauses that matter."""
        if len(self.said.text) <= _QUOTED_WHOLE:
            return self.said.text
        return prose.excerpt(self.said.text, self.missing, _QUOTED_WHOLE)

    def rank(self) -> tuple[bool, float]:
        return not self.decision, -self.score


class Losses(NamedTuple):
    lost: list[Lost]  # decisions first, and the likeliest first
    unchecked: list[Lost]  # what cannot be compared with a summary in another language
    said: int

    @property
    def decisions(self) -> list[Lost]:
        return [item for item in self.lost if item.decision]

    @property
    def others(self) -> list[Lost]:
        return [item for item in self.lost if not item.decision]


def losses(chapters: Sequence[Chapter], model: Model | None = None) -> Losses:
    """What the last chapter's compaction leaves the model without."""
    trial = _Trial(chapters, model or shipped())
    lost, unchecked = [], []
    for position, found in trial.verdicts():
        if not found.comparable:
            item = trial.item(position, found)
            unchecked.append(item._replace(decision=trial.weights[position] >= LIKELY))
        elif found.lost >= trial.model.thresholds.lost:
            lost.append(trial.item(position, found))
    return Losses(sorted(lost, key=Lost.rank), sorted(unchecked, key=Lost.rank), len(trial.spoken))


def candidates(chapters: Sequence[Chapter], model: Model | None = None) -> list[Lost]:
    """Everything that left the context, oldest first, as it would be listed if it were lost."""
    trial = _Trial(chapters, model or shipped())
    return [trial.item(position, found) for position, found in trial.verdicts()]


class _Trial:
    def __init__(self, chapters: Sequence[Chapter], model: Model) -> None:
        self.chapters, self.model = chapters, model
        self.last = len(chapters) - 1
        self.spoken = spoken_in(chapters)
        self.weights = standing_weights(self.spoken)
        self._comparisons: dict[int, Comparison] = {}

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        digest = self.chapters[self.last].digest
        if not digest.summary:
            return
        stayed = set(digest.kept_lines)
        for position, one in enumerate(self.spoken):
            if one.chapter < self.last or one.said.line not in stayed:
                yield position, self._verdict(position, self.last)

    def item(self, position: int, found: Verdict) -> Lost:
        said, reading, chapter = self.spoken[position]
        return Lost(
            said=said,
            missing=found.missing or [(0, len(said.text))],
            decision=found.is_rule or found.score >= self.model.thresholds.decision,
            question=reading.question,
            session=self.chapters[chapter].session,
            went_at=self.chapters[self._first_without(position)].number,
            score=round(found.score, 4),
        )

    def _first_without(self, position: int) -> int:
        """The first chapter whose summary lacks it. Few things outlast two, so this is short."""
        for index in range(self.spoken[position].chapter, self.last):
            if not self.chapters[index].digest.summary or self._against(index).quotes(position):
                continue
            if self._verdict(position, index).lost >= self.model.thresholds.lost:
                return index
        return self.last

    def _verdict(self, position: int, index: int) -> Verdict:
        return verdict(self._against(index), position, self.weights[position], self.model)

    def _against(self, index: int) -> Comparison:
        if index not in self._comparisons:
            digest = self.chapters[index].digest
            end = bisect_right(self.spoken, index, key=lambda one: one.chapter)
            summary = Summary(digest.summary, digest.kept)
            self._comparisons[index] = Comparison(self.spoken[:end], summary, index)
        return self._comparisons[index]
