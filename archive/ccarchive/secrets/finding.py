"""What a rule reports, and the tests of a value that several rules share."""

from __future__ import annotations

import re
from typing import NamedTuple

from ccarchive.secrets.spans import Span

PASSWORD = "password"

_PLACEHOLDER = re.compile(
    r"x{5}|\*{3}|\.{3}|…|•|0{12}|redacted|example|placeholder|change[-_]?(?:me|this)"
    r"|(?<![a-z0-9])(?:your|dummy|fake|replace)[-_ ]|[-_]here$",
    re.IGNORECASE,
)
_WORDLIKE = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{2,}|[A-Z]{5,}(?![a-z])")
_REFERENCES = (
    r"\\?\$(?:[{(]|(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d)$)",  # a shell's variable
    r"[A-Z]+(?:_[A-Z0-9]+)+$",  # a constant
    r"[{<\[(].*[}>\])]$|[{\[(][A-Za-z_.]*$|.*(?:\$\{|\{\{|#\{)",  # a template's slot
    r"%[(\w]\w*[%)]|%[sdvq]$",  # a format's slot
    r"[.~]{0,2}/[a-z._-]+/|--?[a-z-]+$|\w+://",  # a path, an option or an address
)
_REFERENCE = re.compile("|".join(_REFERENCES))
_NO_PASSWORD = re.compile(
    r"(?:(?:[a-z]+_)*|[a-z]+(?=[A-Z]))(?i:pass(?:word|wd|phrase)?|pwd|secret|token|key)"
    r"|(?i:null|none|true|false|undefined|string|text|bytes|required|optional|hidden|empty|prompt)"
)


class Finding(NamedTuple):
    kind: str
    spans: list[Span]  # one, or one for each line of a private key

    def parts(self, text: str) -> tuple[str, ...]:
        return tuple(text[start:end] for start, end in self.spans)


def is_placeholder(value: str) -> bool:
    return _PLACEHOLDER.search(value) is not None


def looks_generated(value: str) -> bool:
    """Unlike a name or a path, it is not mostly made of words."""
    if not re.search("[0-9]|[a-z][A-Z]", value) or not re.search("[A-Za-z]", value):
        return False
    in_words = sum(map(len, _WORDLIKE.findall(value)))
    return in_words < 0.7 * len(re.findall("[A-Za-z0-9]", value))


def is_key(value: str, shortest: int) -> bool:
    if len(value) < shortest or not re.fullmatch(r"[\w+/=.~%:|!@#$^&*-]+", value, re.ASCII):
        return False
    unbroken = len(value) >= 20 and value.isalnum() and re.search("[0-9][A-Za-z]", value)
    if not unbroken and not looks_generated(value):
        return False
    return not is_placeholder(value) and not _is_reference(value)


def could_be_password(value: str) -> bool:
    """Whether a value in a password's place is one, and does not merely stand for one."""
    if len(value) < 4 or not re.search(r"\w", value) or _is_sentence(value):
        return False
    return not (is_placeholder(value) or _is_reference(value) or _NO_PASSWORD.fullmatch(value))


def is_mixed(value: str) -> bool:
    """Unlike a word or a variable, it has letters, and digits or signs among them."""
    has_letters = re.search("[A-Za-z]", value) is not None
    has_more = re.search(r"[0-9]|[!@#$%^&*]\w|[a-z][A-Z]{2}", value) is not None
    return len(value) >= 6 and has_letters and has_more and " " not in value


def _is_reference(value: str) -> bool:
    return _REFERENCE.match(value) is not None


def _is_sentence(value: str) -> bool:
    return " " in value and (value != value.strip().lower() or not re.fullmatch(r"[\w ]+", value))
