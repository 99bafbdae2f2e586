"""The judge itself: everything the user has said, each with its chance of being a lost decision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff.judge.evidence import Comparison, Spoken
from ccarchive.diff.judge.model import Model
from ccarchive.diff.judge.reversals import reversals
from ccarchive.diff.judge.terms import Span

LIKELY = 0.5  # from this weight, a message is more likely a decision than not
_ABSENT_RULE = 0.7  # the least chance of loss for a plain rule of which there is hardly a trace
_HELD = 0.1  # the most for a message whose every clause stands in the summary


class Verdict(NamedTuple):
    lost: float  # the chance that the summary lacks it
    score: float  # the chance that it is also a decision that still stands
    missing: list[Span]  # the most binding first
    is_rule: bool  # it reads as a decision in so many words, whatever the score
    comparable: bool


def standing_weights(spoken: Sequence[Spoken]) -> list[float]:
    """The chance that each is a decision still in force. A reversal takes the place of one."""
    weights = [one.reading.weight for one in spoken]
    for position, ender in sorted(reversals(spoken).items()):
        weights[ender] = max(weights[ender], weights[position])
        weights[position] = 0
    return weights


def verdict(comparison: Comparison, position: int, weight: float, model: Model) -> Verdict:
    reading = comparison.spoken[position].reading
    evidence = comparison.evidence(position)
    as_decision = model.loss(evidence.features, is_decision=True)
    as_remark = model.loss(evidence.features, is_decision=False)
    if evidence.rule_absent:
        as_decision = max(as_decision, _ABSENT_RULE)
    elif evidence.held:
        as_decision, as_remark = min(as_decision, _HELD), min(as_remark, _HELD)
    score = weight * as_decision
    return Verdict(
        lost=score + (1 - weight) * as_remark,
        score=score,
        missing=evidence.missing or reading.clauses,
        is_rule=weight > 0 and (evidence.rule_absent or bool(reading.rules)),
        comparable=evidence.comparable,
    )
