"""Text and queries as index tokens.

SQLite's tokenizer only splits at ASCII punctuation. Added here are the parts of camelCase words;
overlapping pairs of Japanese, Chinese, Korean and Thai characters; and joints, which are a mark of
punctuation with the start of what follows it: ".py" for "main.py". Tokens only narrow the search:
each candidate is then checked against the query as it was typed.
"""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable
from itertools import filterfalse

from ccarchive.base.text import CJK, encodable, without_colour

_UNSPACED = CJK + "\u0e01-\u0e4e"  # and Thai
OWN_WORDS = "\ue000user"  # a token that no text yields, to find the user's words first
# Name, URLs, and the HTTP of HTTPResponse.
_CAPITALISED = r"[A-Z](?:[a-z][a-z0-9]*+|[A-Z]+(?:s|[0-9]*)(?![a-z]))"
_CAMEL_PART = rf"{_CAPITALISED}|\b[a-z][a-z0-9]*+(?=[A-Z][A-Za-z])"
_JOINT_LENGTH = 5
_JOINT = rf"[!-/:-@\[-`{{-~][a-z0-9]{{1,{_JOINT_LENGTH - 1}}}"
# Punctuation as characters that SQLite takes for letters.
_PUNCTUATION = string.punctuation.encode()
_UNSPLIT = bytes.maketrans(_PUNCTUATION, bytes(code + 128 for code in _PUNCTUATION))
_SHORTEST_PREFIX = 3
_MOST_TOKENS = 40


def fold(text: str) -> str:
    text = without_colour(text)
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Turkish pairs İ with i and I with ı, so all four are one letter here.
    return folded.replace("i\u0307", "i").replace("ı", "i")


def indexable(text: str, own_words: bool = False) -> str:
    distinct = set(without_colour(text).split())
    others = []
    if not text.isascii():
        others = list(filterfalse(str.isascii, distinct))
        distinct.difference_update(others)
    plain = " ".join(distinct)
    folded, parts = plain.lower(), " ".join(set(re.findall(_CAPITALISED, plain)))
    if others:
        rest = " ".join(others)
        parts += " " + " ".join(re.findall(_CAPITALISED, rest))
        rest = re.sub(rf"[^\x00-\x7f\w{_UNSPACED}]", " ", fold(rest))
        folded += " " + re.sub(f"[{_UNSPACED}]+", _pairs, rest)
    joints = " ".join(set(re.findall(_JOINT, folded)))
    if own_words:
        parts += f" {OWN_WORDS}"
    return f"{folded} {parts} {_unsplit(joints)}".replace("\0", " ")


def words(query: str) -> list[str]:
    """What must each occur in a message. Quotation marks keep words together."""
    found = re.findall(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)', encodable(query))
    return [quoted or bare for quoted, bare in found if (quoted or bare).strip()]


def matcher(wanted: list[str]) -> Callable[[str], bool]:
    """Whether a text has every word, with any white space inside a phrase."""
    phrases = [fold(word).split() for word in wanted]
    plain = [piece for phrase in phrases for piece in phrase]
    spaced = [re.compile(r"\s+".join(map(re.escape, p))) for p in phrases if len(p) > 1]

    def matches(text: str) -> bool:
        folded = fold(text)
        return all(piece in folded for piece in plain) and all(p.search(folded) for p in spaced)

    return matches


def stem(word: str) -> str:
    """A word matches from its start, so "redirect" finds what "redirects" would miss."""
    return re.sub(r"(?<=[a-z]{4})(?:ing|ie[sd]|e[sd]|[esy])$", "", word)


def title_matcher(word: str) -> Callable[[str], bool]:
    """Titles are not in the index, so this applies its rule: from the start of a word."""
    folded = fold(word)
    pattern = re.compile(f"(?<![a-z0-9]){re.escape(folded)}")
    return lambda title: bool(pattern.search(fold(title)))


def expression(wanted: list[str]) -> str:
    """An FTS5 query made only of quoted tokens, so never a syntax error. Empty for punctuation."""
    clauses = [clause for word in wanted for clause in _clauses(word)]
    return " AND ".join(list(dict.fromkeys(clauses))[:_MOST_TOKENS])


def _clauses(word: str) -> list[str]:
    normal = unicodedata.normalize("NFKC", without_colour(word))
    runs = rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+"
    if normal.isascii():
        runs = r"()\b[a-zA-Z0-9]+"  # the large character classes take milliseconds to compile
    clauses: list[str] = []
    for match in re.finditer(runs, normal.replace("_", " ").replace("i\u0307", "i")):
        token, open_ended = fold(match[0]), match.end() == len(match.string)
        if match[1]:
            clauses += [f'"{token[i : i + 2]}"' for i in range(len(token) - 1)] or [f'"{token}"*']
        elif len(token) >= _SHORTEST_PREFIX or not (open_ended and clauses):
            clauses.append(_spelt(match[0], open_ended and len(token) >= _SHORTEST_PREFIX))
    folded = fold(word)
    for match in re.finditer(_JOINT, folded):
        clauses.append(f'"{_unsplit(match[0])}"')
        if len(match[0]) < _JOINT_LENGTH and match.end() == len(folded):
            clauses[-1] += "*"
    return list(filter(None, clauses))


def _unsplit(joints: str) -> str:
    return joints.encode().translate(_UNSPLIT).decode("latin-1")


def _spelt(word: str, as_prefix: bool) -> str:
    pieces = re.findall(r"[^\W_]+", fold(word))
    if not pieces:
        return ""
    whole = " AND ".join(f'"{piece}"' for piece in pieces)
    if as_prefix:
        whole += "*"
    parts = re.findall(_CAMEL_PART, word)
    if not parts or parts == [word]:
        return f"({whole})"
    return f"""(({whole}) OR ({" AND ".join(f'"{part.lower()}"*' for part in parts)}))"""


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return " " + " ".join(run[i : i + 2] for i in range(len(run))) + " "
