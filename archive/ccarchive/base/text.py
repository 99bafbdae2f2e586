"""Make untrusted text harmless, and fit it to a width."""

from __future__ import annotations

import re
from bisect import bisect_right

CJK = "\u1100-\u11ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af"
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_colour(text: str) -> str:
    if "\x1b" not in text:
        return text
    return re.sub(_ESCAPES, "", text)


def harmless(text: str) -> str:
    """Drop colour codes, and show every other control character as a visible sign."""
    text = without_colour(encodable(text))
    for line_break in ("\r\n", "\u2028", "\u2029"):
        text = text.replace(line_break, "\n")
    return re.sub(_CONTROLS, _visible_sign, text)


def _visible_sign(control: re.Match[str]) -> str:
    if control[0] < " ":
        return chr(0x2400 + ord(control[0]))
    return "\ufffd"


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # 4 ms, which a hook on an English session need not pay

    return cell_len(text)


def fitting(text: str, columns: int) -> int:
    """How many leading characters fit."""
    if text.isascii():
        return min(len(text), max(columns, 0))
    return max(bisect_right(range(len(text) + 1), columns, key=lambda n: width(text[:n])) - 1, 0)


def shorten(text: str, columns: int) -> str:
    text = one_line(text[: columns * 20])
    if width(text) <= columns:
        return text
    return text[: fitting(text, columns - 1)].rstrip() + "…"


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def count(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def file_name(key: str) -> str:
    """Any text as one component of a path or a ref name, percent-encoded."""
    return re.sub(
        r"[^A-Za-z0-9_-]+",
        lambda match: "".join(f"%{b:02X}" for b in match[0].encode(errors="surrogateescape")),
        key,
    )


def from_file_name(name: str) -> str:
    encoded = re.sub(b"%([0-9A-Fa-f]{2})", lambda match: bytes([int(match[1], 16)]), name.encode())
    return encoded.decode(errors="surrogateescape")
