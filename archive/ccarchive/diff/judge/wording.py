"""The model's inputs for "is this a decision?": a message's wording, shape and surroundings."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from itertools import pairwise

from ccarchive.diff.judge import cues, questions, terms
from ccarchive.diff.said import Said

BUCKETS = 1 << 16
Features = dict[str, float]
Ngrams = list[tuple[int, float]]  # (bucket, value)

_MOST_WORDS = 200
_STEM = 5
_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})


def ngrams(said: Said, clauses: Sequence[str]) -> Ngrams:
    """Those of the message, of the question before it, and of the opening of the reply to it."""
    question = questions.questions_in(said.asked)[-2:]
    reply = terms.sentences(said.reply)[:2]
    return [*hashed(clauses), *hashed(question, "asked ", 3), *hashed(reply, "reply ", 3)]


def hashed(clauses: Sequence[str], prefix: str = "", strength: float = 4) -> Ngrams:
    """Words, stems and pairs of words. Hashed, so that the weights hold no one's text."""
    grams: list[str] = []
    budget = _MOST_WORDS
    for clause in clauses:
        tokens = _tokens(clause)[:budget]
        budget -= len(tokens)
        if not tokens:
            continue
        grams += tokens
        grams += [token[:_STEM] + "-" for token in tokens if len(token) >= _STEM]
        edged = ["^", *tokens, "$"]
        if cues.asks(clause):
            edged[-1] = "?"
        grams += map(" ".join, pairwise(edged))
    seed = zlib.crc32(prefix.encode())
    buckets = {zlib.crc32(gram.encode(), seed) % BUCKETS for gram in grams}
    value = strength / math.sqrt(max(len(buckets), 1))
    return [(bucket, value) for bucket in buckets]


def _tokens(clause: str) -> list[str]:
    tokens = []
    for word in terms.words(clause):
        if terms.is_cjk(word):
            tokens += terms.pairs(word)
        elif word.isdigit():
            tokens.append("0")
        else:
            tokens.append(word)
    return tokens


def features(said: Said, clauses: Sequence[str]) -> Features:
    """`clauses` are those of the message that were typed rather than pasted."""
    return of_text(said.text, clauses) | _of_surroundings(said, clauses)


def of_text(text: str, clauses: Sequence[str]) -> Features:
    statements = [clause for clause in clauses if not cues.asks(clause)]
    # In bytes, as a character of Japanese says about as much as three of English.
    spoken = sum(len(clause.encode()) for clause in clauses)
    stated = sum(len(clause.encode()) for clause in statements)
    found: Features = {
        "length": math.log1p(min(spoken, 1500)) / 3,
        "stated length": math.log1p(min(stated, 1500)) / 3,
        "pasted": 1 - spoken / max(len(text.encode()), 1),
        "only asks": not statements,
        "ends asking": bool(clauses) and cues.asks(clauses[-1]),
        "command": text.startswith("/"),
        "link": "://" in text,
        "label": bool(questions.label_in(text)),
        "numbered": questions.options_in(text[:2000]) > 1,
        "plain rule": any(map(cues.is_plain_rule, statements)),
    }
    for clause in clauses:
        mood = "states"
        if cues.asks(clause):
            mood = "asks"
        for cue in cues.cues_in(clause):
            found[f"{mood} {cue}"] = 1
    return found


def _of_surroundings(said: Said, clauses: Sequence[str]) -> Features:
    asked = questions.questions_in(said.asked)
    answers = bool(asked) and not (clauses and cues.asks(clauses[0]))
    options = questions.options_in(said.asked) > 1
    found: Features = {
        f"route {said.route}": 1,
        "after a question": bool(asked),
        "answers": answers,
        "answers several": answers and len(asked) > 1,
        "answers among options": answers and options,
        "picks an option": bool(questions.chosen_option(said)),
        "asked length": math.log1p(len(said.asked.encode())) / 7,
        "answers at length": answers and len(said.asked) > 1000,
        "then edits": bool(_EDITORS.intersection(said.tools)),
        "then runs": said.tools[:1] == ("Bash",),
        "then only talks": not said.tools,
    }
    if answers:
        for cue in cues.cues_in(asked[-1]):
            found[f"question {cue}"] = 1
        found["answers a recommendation"] = "recommend" in cues.cues_in(said.asked[-600:])
    for cue in cues.cues_in(said.reply[:120]):
        found[f"reply {cue}"] = 1
    return found
