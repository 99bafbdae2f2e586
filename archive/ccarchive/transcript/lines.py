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
            too_long = length + len(whole[0]) > MAX_LINE_BYTES
            yield None if too_long else b"".join([*carried, whole[0]])
            yield from whole[1:]
            carried, length = [], 0
        length += len(rest)
        if length <= MAX_LINE_BYTES:
            carried.append(rest)
    if length:
        yield b"".join(carried) if length <= MAX_LINE_BYTES else None


def pieces(readline: Callable[[int], bytes], limit: int) -> Iterator[tuple[bytes, bool]]:
    """A file's bytes as lines, each with True; a line over `limit` in pieces, each with False."""
    at_start = True
    while piece := readline(limit):
        ends_line = piece.endswith(b"\n")
        yield piece, at_start and (ends_line or len(piece) < limit)
        at_start = ends_line


def parse(line: bytes) -> tuple[list[Json], bool]:
    """The whole records on a line, and whether that was all of it."""
    try:
        return _parse(line.decode("utf-8", "replace"))
    except (RecursionError, MemoryError):
        return [], False


def _parse(text: str) -> tuple[list[Json], bool]:
    try:
        value = _DECODER.decode(text)
    except ValueError:
        return _salvage(text)
    return ([value], True) if isinstance(value, dict) else ([], False)


def _salvage(text: str) -> tuple[list[Json], bool]:
    """Records glued together, or lying after a torn one or a run of NULs."""
    found: list[Json] = []
    clean = "\0" not in text
    for piece in re.split("\0+", text)[:_MAX_FRAGMENTS]:
        piece, position, torn = piece.strip("\ufeff \t\r\n"), 0, False
        for _ in range(_MAX_FRAGMENTS):
            if position >= len(piece):
                break
            try:
                value, position = _DECODER.raw_decode(piece, position)
            except (ValueError, RecursionError):
                start = re.compile(_RECORD_START).search(piece, position + 1)
                position, torn = start.start() if start else len(piece), True
                continue
            # Inside a torn record lie objects that only look like records.
            inner = torn and piece[position : position + 1] not in ("", "{")
            if isinstance(value, dict) and not inner and (not torn or _is_record(value)):
                found.append(value)
            else:
                torn = True
        clean = clean and not torn and position >= len(piece)
    return found, clean


def _is_record(value: Json) -> bool:
    return "uuid" in value or "sessionId" in value


def string(value: Any) -> str:
    return encodable(value) if isinstance(value, str) else ""


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def number(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 10**12 else None


def blocks(data: Json) -> list[Json]:
    content = mapping(data.get("message")).get("content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in items(content) if isinstance(block, dict)]
