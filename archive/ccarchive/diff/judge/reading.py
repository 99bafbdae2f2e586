"""What can be told of a message before any summary exists. Digests keep it."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.diff.judge import cues, prose, questions, terms, wording
from ccarchive.diff.judge.model import Model
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.said import Said

_PLAIN_RULE = 0.8  # the least weight of a message that states a rule in so many words


class Reading(NamedTuple):
    weight: float  # the chance that it is a rule or a choice
    clauses: list[Span]  # those typed rather than pasted, the most binding first
    rules: list[Span]  # those of them that are plain rules
    wishes: list[Span]
    question: str  # what it answered, if it means little without that
    reverses: bool  # it takes something back in so many words


def read(said: Said, model: Model) -> Reading:
    spans = prose.spoken_clauses(said.text)
    clauses = {span: said.text[span[0] : span[1]] for span in spans}
    texts = list(clauses.values())
    weight = model.decision(wording.features(said, texts), wording.ngrams(said, texts))
    rules = [span for span in spans if cues.is_plain_rule(clauses[span])]
    if rules:
        weight = max(weight, _PLAIN_RULE)
    if len(spans) > 1:
        spans.sort(key=lambda span: (span not in rules, -_weight_alone(clauses[span], model)))
    reverses = any("reverse" in cues.cues_in(clause) for clause in texts[:4])
    wishes = [span for span in spans if cues.is_wish(clauses[span])]
    return Reading(weight, spans, rules, wishes, questions.question(said), reverses)


def _weight_alone(clause: str, model: Model) -> float:
    if not terms.terms(clause):
        return 0
    return model.decision(wording.of_text(clause, [clause]), wording.hashed([clause]))
