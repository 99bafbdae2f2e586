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

DECISION = LIKELY  # with no summary, the score from which a quotation is probably a decision
_MOST_COMPARED = 150  # more than a hook's output holds; it bounds the time a long session takes
_ROOM, _ROOM_FOR_DECISION = 400, 1200


class Quotation(NamedTuple):
    session: str
    line: int
    time: str | None
    text: str  # verbatim; of a long message, the clauses that matter, joined by " … "
    question: str  # what a short answer answered, in Claude's words
    score: float  # the chance that this is a decision and that the summary lacks it
    position: int  # among all that was said, so sorting by it puts the oldest first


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
    found = []
    for position in _candidates(spoken, weights):
        one, weight = spoken[position], weights[position]
        if summary:
            judged = verdict(comparison, position, weight, model)
            score, first = judged.score, judged.missing
            wanted = score >= model.thresholds.give_back and not judged.quoted
        else:
            score, first = weight, []
            wanted = score >= model.thresholds.give_back_blind
        if wanted:
            quotation = Quotation(
                session=chapters[one.chapter].session,
                line=one.said.line,
                time=one.said.time,
                text=_text(one, first, weight),
                question=one.reading.question,
                score=round(score, 4),
                position=position,
            )
            found.append(quotation)
    return sorted(found, key=lambda quotation: (-quotation.score, -quotation.position))


def _candidates(spoken: Sequence[Spoken], weights: Sequence[float]) -> list[int]:
    """The likeliest decisions. Of what was said more than once, the latest time."""
    latest = {}
    for position, (said, reading, _) in enumerate(spoken):
        if reading.clauses and weights[position]:
            latest[said.text, reading.question] = position
    ranked = sorted(latest.values(), key=lambda position: (-weights[position], -position))
    return ranked[:_MOST_COMPARED]


def _text(one: Spoken, first: list[Span], weight: float) -> str:
    room = _ROOM
    if weight >= DECISION:
        room = _ROOM_FOR_DECISION
    clauses = one.reading.clauses
    # The opening says what the rest is about.
    ranked = [*first[:1], *one.reading.rules, min(clauses), *first, *clauses]
    return prose.excerpt(one.said.text, ranked, room)
