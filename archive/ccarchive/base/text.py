"""Make untrusted text harmless, and fit it to a width."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

CJK = "\u1100-\u11ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af"
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def harmless(text: str) -> str:
    """Drop colour codes, and show every other control character as a visible sign."""
    text = re.sub(_ESCAPES, "", encodable(text))
    for line_break in ("\r\n", "\u2028", "\u2029"):
        text = text.replace(line_break, "\n")
    return re.sub(_CONTROLS, lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


@cache
def _columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def fitting(text: str, columns: int) -> int:
    """How many leading characters fit."""
    for index, character in enumerate(text):
        columns -= _columns(character)
        if columns < 0:
            return index
    return len(text)


def shorten(text: str, columns: int) -> str:
    text = one_line(text[: columns * 20])
    return text if width(text) <= columns else text[: fitting(text, columns - 1)].rstrip() + "…"


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def file_name(key: str) -> str:
    """Any text as one component of a path or a ref name; urllib's `unquote` reverses it."""
    return re.sub(
        r"[^A-Za-z0-9_-]+",
        lambda match: "".join(f"%{b:02X}" for b in match[0].encode(errors="surrogateescape")),
        key,
    )


def from_file_name(name: str) -> str:
    if "%" not in name:
        return name
    from urllib.parse import unquote

    return unquote(name, errors="surrogateescape")
