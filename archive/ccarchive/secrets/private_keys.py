"""The lines of private keys, whatever stands between them, even if one end has been cut off."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ccarchive.secrets.finding import Finding, looks_generated
from ccarchive.secrets.spans import Span

KIND = "private key"
_LONGEST_KEY = 20_000
_LONGEST_GAP = 250  # a line break, with a line number, a path or a log's prefix
_MARKER = re.compile(r"PRIVATE KEY(?: BLOCK)? ?----|Private-Lines: \d")
_MARKER_WORD = re.compile(r"--- ?(BEGIN|END) ")
# How a key begins in base64 where it has no marker: PKCS#1 or #8, EC, Ed25519, OpenSSH, and a
# whole PEM file that was encoded again.
_BEGINNINGS = [
    r"MII[A-Za-z0-9+/]{3}IBA[AD]",
    r"M(?:HcCAQEE|IG[EH]AgEAMB|C4CAQAwBQYDK2V)",
    r"b3BlbnNzaC1rZXktdjE",
    r"LS0tLS1CRUdJTiB(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI)",
]
_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{28,}={0,2}")
_SHORT_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{2,}={0,2}")


def find(text: str) -> Iterator[Finding]:
    done = 0
    for position, is_end in sorted(_anchors(text)):
        if position < done:
            continue
        if is_end:
            lines = _lines_before(text, max(done, position - _LONGEST_KEY), position)
        else:
            lines = _lines_after(text, position)
        done = position
        if lines:
            spans = _without_diff_signs(lines) + _short_last_line(text, lines[-1].end())
            done = spans[-1][1]
            yield Finding(KIND, spans)


def _anchors(text: str) -> Iterator[tuple[int, bool]]:
    for marker in _MARKER.finditer(text):
        yield marker.end(), "END " in text[max(marker.start() - 20, 0) : marker.start()]
    for beginning in _BEGINNINGS:
        for match in re.finditer(beginning, text):
            if not text[match.start() - 1 : match.start()].isalnum():
                yield match.start(), False


def _lines_after(text: str, start: int) -> list[re.Match[str]]:
    chain = []
    position = start
    while near := _LINE.search(text, position, start + _LONGEST_GAP):
        if _MARKER_WORD.search(text, position, near.start()):
            break
        line = _LINE.match(text, near.start())  # the search may have seen only its beginning
        assert line
        position = line.end()
        if _is_encoded(line[0]):
            chain.append(line)
            start = position
    return chain


def _lines_before(text: str, start: int, end: int) -> list[re.Match[str]]:
    chain = []
    for line in reversed(list(_LINE.finditer(text, start, end))):
        if end - line.end() > _LONGEST_GAP:
            break
        if _is_encoded(line[0]):
            chain.append(line)
            end = line.start()
    return chain[::-1]


def _is_encoded(line: str) -> bool:
    """Not so a path or a hash that stands near."""
    mixed_case = line not in (line.lower(), line.upper())
    return mixed_case and (len(line) >= 64 or looks_generated(line))


def _without_diff_signs(lines: list[re.Match[str]]) -> list[Span]:
    if all(line[0].startswith("+") for line in lines):
        return [(line.start() + 1, line.end()) for line in lines]
    return [line.span() for line in lines]


def _short_last_line(text: str, start: int) -> list[Span]:
    marker = _MARKER_WORD.search(text, start, start + 2 * _LONGEST_GAP)
    if not marker or marker[1] != "END":
        return _cut_line(text, start)
    spans = []
    for line in _SHORT_LINE.finditer(text, start, marker.start()):
        first, end = line.span()
        if line[0].startswith("+") and len(line[0]) % 4 == 1:
            first += 1
        # What stands between the lines, such as a log's prefix, comes again and again.
        is_repeated = text.count(line[0], max(start - _LONGEST_GAP, 0), marker.start()) > 1
        if (end - first) % 4 == 0 and not is_repeated and not line[0].isdigit():
            spans.append((first, end))
    return spans


def _cut_line(text: str, start: int) -> list[Span]:
    """Of a key that breaks off, as in a preview."""
    for line in _SHORT_LINE.finditer(text, start, start + 50):
        if len(line[0]) >= 8 and (line[0].endswith("=") or _is_encoded(line[0])):
            return [line.span()]
    return []
