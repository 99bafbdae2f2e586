"""The user's own words that are worth giving back to a model that has only a summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff.digest import Chapter, spoken_in
from ccarchive.diff.judge import prose
from ccarchive.diff.judge.evidence import Comparison, Spoken
from ccarchive.diff.judge.model import Model, shipped
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.judge.verdicts import LIKELY, standing_weights, verdict

# As much as a hook's output holds. These bound the time that a long session takes.
_MOST_COMPARED, _MOST_CHARACTERS = 100, 10_000
_LEAST_WEIGHT = 0.04  # below it lie questions and chores, which are best not repeated
_HOPELESS = 0.001
_USUAL_TOTAL = 950  # characters; with the text around them, about 1,500
_ROOM, _ROOM_FOR_DECISION = 400, 1200


class Quotation(NamedTuple):
    session: str
    line: int
    time: str | None
    text: str  # verbatim; of a long message, the clauses that matter, joined by " … "
    question: str  # what a short answer answered, in Claude's words
    score: float  # the chance that this is a decision and that the summary lacks it
    position: int  # among all that was said, so sorting by it puts the oldest first

    @property
    def length(self) -> int:
        return len(self.text) + len(self.question)


def to_give_back(
    chapters: Sequence[Chapter], summary: str | None, model: Model | None = None
) -> list[Quotation]:
    """The likeliest lost decisions first. With no summary, the likeliest decisions.

    The last chapter is the stretch that `summary` closes; its own summary is not looked at.
    """
    model = model or shipped()
    spoken = spoken_in(chapters)
    weights = standing_weights(spoken)
    comparison = Comparison(spoken, Summary(summary or ""), len(chapters) - 1)
    found: list[Quotation] = []
    for position in _candidates(spoken, weights):
        one, weight = spoken[position], weights[position]
        if sum(earlier.length for earlier in found if earlier.score >= weight) > _MOST_CHARACTERS:
            break  # no score exceeds its weight, so none of the rest could displace these
        score, missing = weight, []
        if summary:
            if comparison.quotes(position):
                continue
            judged = verdict(comparison, position, weight, model)
            score, missing = judged.score, judged.missing
        quotation = Quotation(
            session=chapters[one.chapter].session,
            line=one.said.line,
            time=one.said.time,
            text=_text(one, missing, weight),
            question=one.reading.question,
            score=round(score, 4),
            position=position,
        )
        found.append(quotation)
    if summary:
        found = _worth_their_room(found, model.thresholds.give_back)
    else:
        found = [one for one in found if one.score >= model.thresholds.give_back_blind]
    return sorted(found, key=lambda quotation: (-quotation.score, -quotation.position))


def _worth_their_room(quotations: list[Quotation], threshold: float) -> list[Quotation]:
    """The likely ones, then long shots by their chance for each character.

    A summary that has lost much is trusted less, so long shots may take as much room again.
    """
    chosen = [one for one in quotations if one.score >= threshold]
    used = sum(one.length for one in chosen)
    room = max(_USUAL_TOTAL - used, used)
    long_shots = [one for one in quotations if _HOPELESS <= one.score < threshold]
    for one in sorted(long_shots, key=lambda one: one.length / one.score):
        if one.length <= room:
            chosen.append(one)
            room -= one.length
    return chosen


def _candidates(spoken: Sequence[Spoken], weights: Sequence[float]) -> list[int]:
    """The likeliest decisions. Of what was said more than once, the latest time."""
    latest = {}
    for position, (said, reading, _) in enumerate(spoken):
        if reading.clauses and weights[position] >= _LEAST_WEIGHT:
            latest[said.text, reading.question] = position
    ranked = sorted(latest.values(), key=lambda position: (-weights[position], -position))
    return ranked[:_MOST_COMPARED]


def _text(one: Spoken, missing: list[Span], weight: float) -> str:
    room = _ROOM
    if weight >= LIKELY:
        room = _ROOM_FOR_DECISION
    clauses = one.reading.clauses
    # The opening says what the rest is about.
    ranked = [*missing[:1], *one.reading.rules, min(clauses), *missing, *clauses]
    return prose.excerpt(one.said.text, ranked, room)
