"""Text and queries as index tokens.

SQLite's tokenizer only splits at ASCII punctuation. Added here are the parts of camelCase words
and overlapping pairs of Japanese, Chinese and Korean characters. Tokens only narrow the search:
each candidate is then checked against the query as it was typed, so punctuation counts.
"""

from __future__ import annotations

import re
import unicodedata

from ccarchive.text import CJK, encodable

_CAMEL_PART = r"[A-Z][a-z][a-z0-9]*+|\b[a-z][a-z0-9]*+(?=[A-Z])"
_SHORTEST_PREFIX = 3
_MOST_TOKENS = 40


def fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def indexable(text: str) -> str:
    parts = " ".join(set(re.findall(_CAMEL_PART, text)))
    if not text.isascii():
        text = re.sub(r"[^\x00-\x7f]+", _spaced, fold(text))
    return f"{text} {parts}".replace("\0", " ")


def words(query: str) -> list[str]:
    """What must each occur in a message. Quotation marks keep words together."""
    found = re.findall(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)', encodable(query))
    return [quoted or bare for quoted, bare in found if (quoted or bare).strip()]


def expression(wanted: list[str]) -> str:
    """An FTS5 query made only of quoted tokens, so never a syntax error. Empty for punctuation."""
    clauses = []
    for word in wanted:
        normal = unicodedata.normalize("NFKC", word)
        for match in re.finditer(rf"([{CJK}]+)|[^\W_{CJK}]+", normal):
            token, open_ended = match[0].casefold(), match.end() == len(normal)
            if match[1]:
                pairs = [f'"{token[i : i + 2]}"' for i in range(len(token) - 1)]
                clauses += pairs or [f'"{token}"*']
                continue
            whole = " AND ".join(f'"{piece}"' for piece in re.findall(r"[^\W_]+", token))
            whole += "*" * (open_ended and len(token) >= _SHORTEST_PREFIX)
            parts = re.findall(_CAMEL_PART, match[0])
            if parts and parts != [match[0]]:
                whole = f"""({whole}) OR ({" AND ".join(f'"{part.lower()}"*' for part in parts)})"""
            clauses.append(f"({whole})")
    return " AND ".join(list(dict.fromkeys(clauses))[:_MOST_TOKENS])


def _spaced(match: re.Match[str]) -> str:
    separated = re.sub(r"\W", " ", match[0])
    return re.sub(f"[{CJK}]+", _pairs, separated)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return " " + " ".join(run[i : i + 2] for i in range(len(run))) + " "
