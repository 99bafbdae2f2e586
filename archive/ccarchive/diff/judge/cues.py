"""Which kinds of phrase a clause holds, in any of the languages of cues.txt."""

from __future__ import annotations

import os
import re
from functools import cache, lru_cache
from itertools import dropwhile

from ccarchive.diff.judge import terms

_LONGEST_CLAUSE = 600
_LEAD_INS = frozenset(
    """actually also and btw but important just note oh please pls rule so
    aussi et finalement mais stp surtout e favor mas na por tambem verdade
    pero y aber bitte und""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 12)
def cues_in(clause: str) -> frozenset[str]:
    words = terms.words(clause[:_LONGEST_CLAUSE])
    opening = list(dropwhile(lambda word: word in _LEAD_INS or word.isdigit(), words))[:5]
    spaced = f" ^ {' '.join(words)} $ ^ {' '.join(opening)} "
    by_word, unspaced, patterns = _phrases()
    candidates: _Phrases = []
    for word in set(words):
        candidates += by_word.get(word, ())
    if any(map(terms.is_cjk, words)):
        candidates += unspaced
    found = {name for phrase, name in candidates if phrase in spaced}
    found |= {name for pattern, name in patterns if pattern.search(spaced)}
    return frozenset(found)


def asks(clause: str) -> bool:
    """Japanese and Chinese often ask without a question mark."""
    return clause.rstrip(" *_)\"'`。").endswith(("?", "？", "すか", "ょうか", "んか", "吗"))


def is_plain_rule(clause: str) -> bool:
    """A prohibition or a requirement in so many words, such as "Never use floats for money"."""
    found = cues_in(clause)
    if asks(clause) or "report" in found or not terms.terms(clause):
        return False
    return "forbid" in found or "require" in found


def is_wish(clause: str) -> bool:
    """A requirement in the hedged words that people mostly use."""
    return "wish" in cues_in(clause) and not asks(clause) and len(terms.terms(clause)) > 2


@cache
def listed(name: str) -> dict[str, list[str]]:
    """The phrases of each group in one of this folder's lists."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        lines = file.read().splitlines()
    groups: dict[str, list[str]] = {}
    phrases: list[str] = []
    for line in lines:
        if line.startswith("["):
            phrases = groups.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            phrases += line.split(", ")
    return groups


_Phrases = list[tuple[str, str]]
_Patterns = list[tuple[re.Pattern[str], str]]


@cache
def _phrases() -> tuple[dict[str, _Phrases], _Phrases, _Patterns]:
    """With their groups: phrases by first word, those that no spaces set off, and patterns."""
    by_word: dict[str, _Phrases] = {}
    unspaced: _Phrases = []
    patterns: _Patterns = []
    for group, phrases in listed("cues.txt").items():
        for written in phrases:
            if written.startswith("~"):
                patterns.append((re.compile(f"{written[1:]} "), group))
                continue
            phrase = terms.fold(written).replace("'", " ").replace("-", " ")
            first = phrase.removeprefix("^ ").partition(" ")[0]
            if first >= terms.FIRST_CJK:
                unspaced.append((phrase, group))
            else:
                by_word.setdefault(first, []).append((f" {phrase} ", group))
    return by_word, unspaced, patterns
