"""Text and queries as index tokens.

SQLite's tokenizer only splits at ASCII punctuation. Added here are the parts of camelCase words;
overlapping pairs of Japanese, Chinese, Korean and Thai characters; and joints, which are the
punctuation inside a word with two characters from each side: "in.py" for "main.py". Tokens only
narrow the search: each candidate is then checked against the query as it was typed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from itertools import filterfalse

from ccarchive.base.text import CJK, encodable

_UNSPACED = CJK + "\u0e01-\u0e4e"  # and Thai
_CAPITALISED = r"[A-Z][a-z][a-z0-9]*+"
_CAMEL_PART = rf"{_CAPITALISED}|\b[a-z][a-z0-9]*+(?=[A-Z][a-z])"
_JOINT = r"([a-z0-9]{1,2}+[!-/:-@\[-`{-~]{1,3}+)(?=([a-z0-9]{1,2}))"
# Punctuation as characters that SQLite takes for letters.
_UNSPLIT = bytes(c + 128 if 32 < c < 127 and not chr(c).isalnum() else c for c in range(256))
_SHORTEST_PREFIX = 3
_MOST_TOKENS = 40


def fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def indexable(text: str) -> str:
    distinct = set(text.split())
    parts = " ".join(set(re.findall(_CAPITALISED, " ".join(distinct))))
    folded = " ".join(filter(str.isascii, distinct)).lower()
    if not text.isascii():
        others = fold(" ".join(filterfalse(str.isascii, distinct)))
        others = re.sub(rf"[^\x00-\x7f\w{_UNSPACED}]", " ", others)
        folded += " " + re.sub(f"[{_UNSPACED}]+", _pairs, others)
    joints = " ".join(map("".join, set(re.findall(_JOINT, folded))))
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


def expression(wanted: list[str]) -> str:
    """An FTS5 query made only of quoted tokens, so never a syntax error. Empty for punctuation."""
    clauses = [clause for word in wanted for clause in _clauses(word)]
    return " AND ".join(list(dict.fromkeys(clauses))[:_MOST_TOKENS])


def _clauses(word: str) -> list[str]:
    normal = unicodedata.normalize("NFKC", word)
    # The large character classes take milliseconds to compile.
    runs = r"()\b[a-zA-Z0-9]+" if normal.isascii() else rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+"
    clauses: list[str] = []
    for match in re.finditer(runs, normal.replace("_", " ")):
        token, open_ended = match[0].casefold(), match.end() == len(normal)
        if match[1]:
            clauses += [f'"{token[i : i + 2]}"' for i in range(len(token) - 1)] or [f'"{token}"*']
        elif len(token) >= _SHORTEST_PREFIX or not (open_ended and clauses):
            clauses.append(_spelt(match[0], open_ended and len(token) >= _SHORTEST_PREFIX))
    for match in re.finditer(_JOINT, folded := fold(word)):
        cut_short = len(match[2]) == 1 and match.end(2) == len(folded)
        clauses.append(f'"{_unsplit(match[1] + match[2])}"' + "*" * cut_short)
    return list(filter(None, clauses))


def _unsplit(joints: str) -> str:
    return joints.encode().translate(_UNSPLIT).decode("latin-1")


def _spelt(word: str, as_prefix: bool) -> str:
    pieces = re.findall(r"[^\W_]+", word.casefold())
    if not pieces:
        return ""
    whole = " AND ".join(f'"{piece}"' for piece in pieces) + "*" * as_prefix
    parts = re.findall(_CAMEL_PART, word)
    if not parts or parts == [word]:
        return f"({whole})"
    return f"""(({whole}) OR ({" AND ".join(f'"{part.lower()}"*' for part in parts)}))"""


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return " " + " ".join(run[i : i + 2] for i in range(len(run))) + " "
