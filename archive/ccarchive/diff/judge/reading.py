"""What can be told of a message before any summary exists. Digests keep it."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.diff.judge import cues, prose, questions, terms, wording
from ccarchive.diff.judge.model import Model
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.said import Said

# The least weight of a message that states a rule in so many words, and of one that is no more.
_HOLDS_A_RULE, _IS_A_RULE = 0.8, 0.97
_SHORT, _FEW_CHARACTERS = 160, 20
_GO_AHEAD = 0.02  # the most of "go on", or of a bare "yes" to a chore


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
    if rules and len(said.text) <= _SHORT:
        weight = max(weight, _IS_A_RULE)
    elif rules:
        weight = max(weight, _HOLDS_A_RULE)
    question = questions.question(said)
    if not rules and _is_go_ahead(said, question):
        weight = min(weight, _GO_AHEAD)
    if len(spans) > 1:
        spans.sort(key=lambda span: (span not in rules, -_weight_alone(clauses[span], model)))
    reverses = any("reverse" in cues.cues_in(clause) for clause in texts[:4])
    wishes = [span for span in spans if cues.is_wish(clauses[span])]
    return Reading(weight, spans, rules, wishes, question, reverses)


def _is_go_ahead(said: Said, question: str) -> bool:
    """Repeated to a model, "yes" to "Shall I push?" would read as a standing permission."""
    text = said.text
    if len(text) > _FEW_CHARACTERS or questions.label_in(text):
        return False
    if not question:
        own = terms.terms(text)
        names_an_option = questions.options_in(said.asked) > 1 and own & terms.terms(said.asked)
        return len(own) <= 1 and not names_an_option and said.route != "feedback"
    if "assent" not in cues.cues_in(text):
        return False
    asked = cues.cues_in("".join(questions.questions_in(said.asked)[-1:]))
    return "chore" in asked and "pick" not in asked


def _weight_alone(clause: str, model: Model) -> float:
    if not terms.terms(clause):
        return 0
    return model.decision(wording.of_text(clause, [clause]), wording.hashed([clause]))
