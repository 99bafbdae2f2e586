"""One text has many spellings in a file: JSON-escaped, escaped twice, broken by colour codes.

All of them have the same skeleton: no colour codes, no backslashes, and `\\uXXXX` as UTF-8.
"""

from __future__ import annotations

import re
from bisect import bisect_right

_COLOUR = rb"\[[0-?]*[@-Z^-~]"
_SURROGATES = rb"([dD][89abAB][0-9a-fA-F]{2})\\{1,8}u([dD][c-fC-F][0-9a-fA-F]{2})"
_ESCAPED = rb"\\u(?:001[bB]" + _COLOUR + b"|" + _SURROGATES + rb"|([0-9a-fA-F]{4}))"
_RAW_COLOUR = rb"\x1b" + _COLOUR


def skeleton(data: bytes) -> bytes:
    # A pattern that begins with one fixed byte is searched for ten times as fast.
    pattern = _ESCAPED
    if b"\x1b" in data:
        pattern += b"|" + _RAW_COLOUR
    # A tab becomes what is left of its escape, `\t`.
    return re.sub(pattern, _decoded, data).replace(b"\\", b"").replace(b"\t", b"t")


def _decoded(code: re.Match[bytes]) -> bytes:
    units = bytes.fromhex(b"".join(code.groups(b"")).decode())
    return units.decode("utf-16-be", "replace").encode().replace(b"\\", b"")


class Offsets:
    """Leads from a place in a line's skeleton back to the line."""

    def __init__(self, line: bytes) -> None:
        self._line = line
        self._code_starts: list[int] = []  # in the skeleton
        self._codes: list[tuple[int, int, int]] = []  # start and end in the line; decoded length
        lost = 0
        for code in re.finditer(b"|".join([_ESCAPED, _RAW_COLOUR, rb"\\"]), line):
            length = len(_decoded(code))
            self._code_starts.append(code.start() - lost)
            self._codes.append((code.start(), code.end(), length))
            lost += len(code[0]) - length

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The bytes that spell skeleton[start:end]. No escape is cut in two."""
        first = self._spelled(start)[0]
        escape = first
        while self._line[escape - 1 : escape] == b"\\":
            escape -= 1
        if (first - escape) % 2:
            first = escape
        return first, self._spelled(end - 1)[1]

    def _spelled(self, index: int) -> tuple[int, int]:
        before = bisect_right(self._code_starts, index) - 1
        if before < 0:
            return index, index + 1
        start, end, length = self._codes[before]
        beyond = index - self._code_starts[before] - length
        if beyond < 0:
            return start, end
        return end + beyond, end + beyond + 1
