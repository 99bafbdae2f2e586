"""The sentences in which Claude, or an earlier summary, seems to establish something."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ccarchive.diff.judge import cues, terms
from ccarchive.diff.said import start_of
from ccarchive.transcript.records import Record

TICKET = (
    r"(?:(?<![\w&])#|/(?:pull|issues)/)(\d{2,6})\b"
    r"|\b(?!UTF|SHA|ISO|AES|RSA|GPT|RFC)[A-Z]{2,10}-(\d{1,6})\b"
)
FIGURE = r"(?<![\w.])(\d[\d,.]*) ?(?:ms|µs|s|sec|seconds|min|[kKMG]i?B|%|x|×)(?!\w)"
_NEEDS = {"ticket": TICKET, "figure": FIGURE}
_WEIGHTS = {"disproved": 1.0, "cause": 0.85, "rejected": 0.8, "ticket": 0.6, "figure": 0.5}
_MOST = 40
_LONGEST, _READ = 320, 20_000
_LEAST_TERMS = 5
_MARKUP = r"^(?:[\s#>*•|-]|\d+[.)] )+|\*\*"


class Claim(NamedTuple):
    line: int
    text: str
    kind: str  # cause, disproved, rejected, ticket or figure
    weight: float


def claims_in(messages: Sequence[Record]) -> list[Claim]:
    """The most promising, whatever a summary has of them."""
    rows, sources = [], []
    for record, firmness in _sources(messages):
        own = terms.without_code(record.text[:_READ]).split("\n")
        rows += [*own, ""]
        sources += [(record.line, firmness)] * (len(own) + 1)
    found: dict[str, Claim] = {}
    for index, kind in _cued_rows(rows):
        if kind in _NEEDS and not re.search(_NEEDS[kind], rows[index]):
            continue
        text = _statement(rows[index : index + 3], kind)
        if text:
            line, firmness = sources[index]
            claim = Claim(line, text, kind, round(_WEIGHTS[kind] * firmness * _detail(text), 3))
            found[text] = max(claim, found.get(text, claim), key=lambda one: one.weight)
    return sorted(found.values(), key=lambda claim: -claim.weight)[:_MOST]


def _sources(messages: Sequence[Record]) -> Iterator[tuple[Record, float]]:
    """What Claude says between tool calls is often a guess; how it ends a turn seldom is."""
    turns = [r for r in messages if r.kind in ("assistant", "summary", "user", "tool_use")]
    for index, record in enumerate(turns):
        goes_on = any(after.kind == "tool_use" for after in turns[index + 1 : index + 2])
        if record.kind == "summary":
            yield record, 1
        elif record.kind == "assistant" and goes_on:
            yield record, 0.65
        elif record.kind == "assistant":
            yield record, 0.9


def _cued_rows(rows: list[str]) -> list[tuple[int, str]]:
    """One search of the whole text for each phrase is far quicker than a look at each row."""
    text = _folded("\n".join(rows)).encode()
    ends = list(accumulate(len(row) + 1 for row in text.split(b"\n")))
    found = set()
    for kind in _WEIGHTS:
        for phrase in map(str.encode, cues.listed("claims.txt")[kind]):
            position = text.find(phrase)
            while position >= 0:
                index = bisect_right(ends, position)
                found.add((index, kind))
                position = text.find(phrase, ends[index])
    return sorted(found)


def _statement(rows: list[str], kind: str) -> str:
    """The sentence with the cue. One that only announces the point takes the next with it."""
    phrases = cues.listed("claims.txt")
    own = terms.sentences(re.sub(_MARKUP, "", rows[0]))
    following = terms.sentences(re.sub(_MARKUP, "", "".join(rows[1:2]) or "".join(rows[2:])))
    for index, sentence in enumerate(own):
        folded = _folded(sentence)
        if not any(phrase in folded for phrase in phrases[kind]):
            continue
        if len(terms.terms(sentence)) < _LEAST_TERMS or sentence.endswith(":"):
            if rows[0].startswith("#") and not sentence.endswith(":"):
                own[index] += ":"
            sentence = " ".join([*own, *following][index : index + 2])
            folded = _folded(sentence)
        if not any(phrase in folded for phrase in phrases["unsure"]) and _holds(sentence, kind):
            return _cut(sentence)
    return ""


def _holds(sentence: str, kind: str) -> bool:
    if cues.asks(sentence) or sentence.startswith('"') or sentence.count("|") > 1:
        return False  # a question, the user's words in a summary, or a row of a table
    if kind in _NEEDS:
        return bool(re.search(_NEEDS[kind], sentence))
    return len(terms.terms(sentence)) >= _LEAST_TERMS and not sentence.endswith(":")


def _detail(sentence: str) -> float:
    """A sentence that names things can be understood without the ones around it."""
    size = min(len(terms.terms(sentence)), 12) / 12
    return 0.5 + 0.5 * size


def _cut(sentence: str) -> str:
    if len(sentence) <= _LONGEST:
        return sentence
    return start_of(sentence, _LONGEST) + "…"


def _folded(text: str) -> str:
    return text.replace("’", "'").lower()
