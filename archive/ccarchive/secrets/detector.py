"""Finding likely secrets in a text. Nothing is sent anywhere, and no value is tried out."""

from __future__ import annotations

import re

from ccarchive.base.text import harmless
from ccarchive.secrets import logins, named, private_keys, tokens
from ccarchive.secrets.finding import Finding

VERSION = 1  # goes up when a rule changes, as results are cached
# For searching many texts as one: no secret holds a line break, and `as_shown` leaves no NUL.
BETWEEN_TEXTS = "\n\0\n"


def as_shown(text: str) -> str:
    """The text that a reader gets. Colour codes must not hide a secret and vanish afterwards."""
    if not re.search(r"[^\n\t -~]", text):
        return text
    return harmless(text)


def find(shown: str) -> list[Finding]:
    """Where findings lie within one another, only the widest is given, by its most exact rule."""
    narrow = shown.encode("ascii", "replace")
    found = [
        *private_keys.find(shown),
        *tokens.find(shown, narrow),
        *logins.find(shown),
        *named.find(shown, narrow),
    ]
    found.sort(key=_widest_first)
    kept, covered = [], bytearray(len(shown))
    for finding in found:
        if any(0 in covered[start:end] for start, end in finding.spans):
            kept.append(finding)
            for start, end in finding.spans:
                covered[start:end] = b"\1" * (end - start)
    return kept


def _widest_first(finding: Finding) -> tuple[int, bool]:
    width = sum(end - start for start, end in finding.spans)
    return -width, finding.kind == tokens.RANDOM


def as_setting(key: object, value: object) -> str | None:
    """A field of a tool's input as a line of text, if its name says that it holds a secret."""
    if isinstance(key, str) and isinstance(value, str) and named.kind_of(key):
        return f'"{key}": "{value}"'
    return None
