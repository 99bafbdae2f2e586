"""Masking, in several texts, every secret that any of them gives away."""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ccarchive.secrets import detector
from ccarchive.secrets.finding import is_mixed
from ccarchive.secrets.spans import Span, merged

MASK = "[REDACTED]"
_DISTINCT = 8  # a shorter word, such as `admin`, is masked only where it serves as a password
_IN_CUT_WORD = string.ascii_letters + string.digits + string.punctuation
_FEW = 8
_DEEPEST = 24


class Redaction(NamedTuple):
    texts: dict[str, str]  # what becomes of each text that held a secret
    secrets: set[tuple[str, ...]]


def redact(texts: Collection[str]) -> Redaction:
    """No line break is added or lost, so lines keep their numbers."""
    if not texts:
        return Redaction({}, set())
    shown = [_without_cut_word(detector.as_shown(text)) for text in texts]
    whole = detector.BETWEEN_TEXTS.join(shown)
    findings = detector.find(whole)
    secrets = {finding.parts(whole) for finding in findings}
    parts = {part for secret in secrets for part in secret}
    spans = [span for finding in findings for span in finding.spans]
    if distinct := [part for part in parts if len(part) >= _DISTINCT or is_mixed(part)]:
        spans += [match.span() for match in re.finditer(_any_of(distinct), whole)]
    masked = _masked(whole, merged(spans)).split(detector.BETWEEN_TEXTS)
    changed = {}
    for text, before, after in zip(texts, shown, masked, strict=True):
        if before in parts:
            changed[text] = MASK
        elif after != before or text.endswith("…"):
            changed[text] = after
    return Redaction(changed, secrets)


def _without_cut_word(text: str) -> str:
    """A title is stored already shortened, and no rule knows the first half of a secret."""
    if not text.endswith("…"):
        return text
    kept = text.removesuffix("…").rstrip(_IN_CUT_WORD)
    cut_word = text[len(kept) : -1]
    if len(cut_word) < _DISTINCT or cut_word.isalpha():
        return text
    return kept + "…"


def _any_of(words: list[str], depth: int = 0) -> str:
    """A pattern that branches letter by letter, so that a thousand words cost as much as ten."""
    if len(words) <= _FEW or depth == _DEEPEST:
        return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    endings = defaultdict(list)
    for word in words:
        endings[word[:1]].append(word[1:])
    firsts = sorted(endings, reverse=True)  # a word that ends here comes last
    return "|".join(f"{re.escape(c)}(?:{_any_of(endings[c], depth + 1)})" for c in firsts)


def _masked(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])
