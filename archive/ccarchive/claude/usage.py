"""How full the context is, read from the end of the live transcript."""

from __future__ import annotations

import json
import os
import time
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.claude.models import COMPACTS_WITHIN

_REFUSES_WITHIN = 26_000  # of the end of the model's window
_TAIL, _LONG_TAIL = 1 << 17, 1 << 23


class Usage(NamedTuple):
    tokens: int = 0
    model: str = ""


def nearly_full(window: int) -> int:
    return int((window - COMPACTS_WITHIN) * 0.85)


def compacts(tokens: int, window: int) -> bool:
    return tokens >= window - COMPACTS_WITHIN


def is_full(tokens: int, window: int) -> bool:
    """Whether Claude Code sends no further request without compacting."""
    return tokens > window - _REFUSES_WITHIN


def estimate(text: str) -> int:
    return len(text) // 4


def await_reply(transcript: str, containing: str, patience: float) -> None:
    """Claude Code writes a reply some 100 ms after it came, and starts its hooks before that."""
    mark = json.dumps(containing, ensure_ascii=False)[1:-1].encode(errors="backslashreplace")
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        lines = _tail(transcript, _TAIL).split(b"\n")
        if any(mark in line and _reported(line).tokens for line in lines):
            return
        time.sleep(0.02)


def latest(transcript: str) -> Usage:
    """What the API reported with the latest reply; nothing if a compaction has come since."""
    for reach in (_TAIL, _LONG_TAIL):
        for line in reversed(_tail(transcript, reach).split(b"\n")):
            if b'"subtype":"compact_boundary"' in line:
                return Usage()
            reported = _reported(line)
            if reported.tokens:
                return reported
    return Usage()


def _tail(transcript: str, reach: int) -> bytes:
    try:
        with system.open_regular(transcript) as file:
            file.seek(max(os.fstat(file.fileno()).st_size - reach, 0))
            return file.read()
    except OSError:
        return b""


def _reported(line: bytes) -> Usage:
    if b'"usage"' not in line:
        return Usage()
    try:
        record = json.loads(line)
        if record.get("isSidechain"):
            return Usage()
        used = record["message"]["usage"]
        # A reply that took several requests reports their sum; only the last tells the context.
        for iteration in used.get("iterations") or []:
            if iteration.get("type") == "message":
                used = iteration
        tokens = sum(count or 0 for name, count in used.items() if name.endswith("put_tokens"))
        return Usage(int(tokens), str(record["message"].get("model", "")))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        return Usage()
