"""From bytes to JSON objects, tolerating what real files contain."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ccarchive.base.text import encodable

Json = dict[str, Any]

MAX_LINE_BYTES = 32 * 1024 * 1024
_MAX_FRAGMENTS = 50
_DECODER = json.JSONDecoder(strict=False)
_RECORD_START = r'\{"(?:parentUuid|type)":'


def split(chunks: Iterable[bytes]) -> Iterator[bytes | None]:
    """Each line without its newline, or None for one too long to analyse."""
    carried: list[bytes] = []
    length = 0
    for chunk in chunks:
        *whole, rest = chunk.split(b"\n")
        if whole:
            yield _joined([*carried, whole[0]], length + len(whole[0]))
            yield from whole[1:]
            carried, length = [], 0
        length += len(rest)
        if length <= MAX_LINE_BYTES:
            carried.append(rest)
    if length:
        yield _joined(carried, length)


def _joined(parts: list[bytes], length: int) -> bytes | None:
    if length > MAX_LINE_BYTES:
        return None
    return b"".join(parts)


def pieces(readline: Callable[[int], bytes], limit: int) -> Iterator[tuple[bytes, bool]]:
    """A file's bytes as lines, each with True; a line over `limit` in pieces, each with False."""
    at_start = True
    while piece := readline(limit):
        ends_line = piece.endswith(b"\n")
        yield piece, at_start and (ends_line or len(piece) < limit)
        at_start = ends_line


def may_be_several(line: bytes) -> bool:
    """Whether a record may be glued to the one that the line begins with."""
    return b"}{" in line or b"\0" in line


def parse(line: bytes) -> tuple[list[Json], bool]:
    """The whole records on a line, and whether that was all of it."""
    try:
        return _parse(line.decode("utf-8", "replace"))
    except (RecursionError, MemoryError):
        return [], False


def _parse(text: str) -> tuple[list[Json], bool]:
    try:
        value, end = _DECODER.raw_decode(text)
    except ValueError:
        return _salvage(text)
    if end < len(text) and text[end:].strip():
        return _salvage(text)
    if isinstance(value, dict):
        return [value], True
    return [], False


def _salvage(text: str) -> tuple[list[Json], bool]:
    """Records glued together, or lying after a torn one or a run of NULs."""
    found: list[Json] = []
    clean = "\0" not in text
    for piece in re.split("\0+", text)[:_MAX_FRAGMENTS]:
        records, whole = _glued(piece.strip("\ufeff \t\r\n"))
        found += records
        clean = clean and whole
    return found, clean


def _glued(text: str) -> tuple[list[Json], bool]:
    found: list[Json] = []
    position, torn = 0, False
    for _ in range(_MAX_FRAGMENTS):
        if position >= len(text):
            break
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            start = re.compile(_RECORD_START).search(text, position + 1)
            if not start:
                return found, False
            position, torn = start.start(), True
            continue
        # Inside a torn record lie objects that only look like records.
        inner = torn and text[position : position + 1] not in ("", "{")
        if isinstance(value, dict) and not inner and (not torn or _is_record(value)):
            found.append(value)
        else:
            torn = True
    return found, not torn and position >= len(text)


def _is_record(value: Json) -> bool:
    return "uuid" in value or "sessionId" in value


def string(value: object) -> str:
    if not isinstance(value, str):
        return ""
    if value.isascii():
        return value
    try:
        value.encode()  # far quicker than mending, which is seldom needed
    except UnicodeEncodeError:
        return encodable(value)
    return value


def mapping(value: object) -> Json:
    if isinstance(value, dict):
        return value
    return {}


def items(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return []


def number(value: object) -> int | None:
    if type(value) is int and 0 <= value < 10**12:
        return value
    return None


def blocks(data: Json) -> list[Json]:
    content = mapping(data.get("message")).get("content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in items(content) if isinstance(block, dict)]
