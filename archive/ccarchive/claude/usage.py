"""How full the context is, read from the end of the live transcript."""

from __future__ import annotations

import json
import os
import time

from ccarchive.base import system
from ccarchive.base.home import client_folder

WINDOW, LARGE_WINDOW = 200_000, 1_000_000
_COMPACTS_WITHIN = 33_000  # of the end of the window
_REFUSES_WITHIN = 26_000
_TAIL = 1 << 17


def window_holding(tokens: int) -> int:
    """A transcript does not name the model's window, but its fullest context gives it away."""
    return LARGE_WINDOW if tokens > WINDOW * 1.1 else WINDOW


def compaction_window(window: int) -> int:
    """The model's window, or the smaller one that the user has set for automatic compaction."""
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
    try:
        if not chosen:
            with open(os.path.join(client_folder(), "settings.json"), "rb") as file:
                chosen = json.loads(file.read())["autoCompactWindow"]
        return min(int(chosen or 0) or window, window)
    except (OSError, ValueError, KeyError, TypeError):
        return window


def nearly_full(window: int) -> int:
    return int((window - _COMPACTS_WITHIN) * 0.85)


def compacts(tokens: int, window: int) -> bool:
    return tokens >= window - _COMPACTS_WITHIN


def is_full(tokens: int, window: int) -> bool:
    """Whether the client sends no further request without compacting."""
    return tokens > window - _REFUSES_WITHIN


def estimate(text: str) -> int:
    return len(text) // 4


def await_reply(transcript: str, containing: str, patience: float) -> None:
    """The client writes a reply some 100 ms after it came, and starts its hooks before that."""
    mark = json.dumps(containing, ensure_ascii=False)[1:-1].encode(errors="backslashreplace")
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        lines = _tail(transcript, _TAIL).split(b"\n")
        if any(mark in line and _reported(line) for line in lines):
            return
        time.sleep(0.02)


def tokens_in_context(transcript: str) -> int:
    """What the API reported with the latest reply; 0 if there is none since the last compaction."""
    for reach in (_TAIL, 1 << 23):
        for line in reversed(_tail(transcript, reach).split(b"\n")):
            if b'"subtype":"compact_boundary"' in line:
                return 0
            if b'"usage"' in line and (tokens := _reported(line)):
                return tokens
    return 0


def _tail(transcript: str, reach: int) -> bytes:
    try:
        with system.open_regular(transcript) as file:
            file.seek(max(os.fstat(file.fileno()).st_size - reach, 0))
            return file.read()
    except OSError:
        return b""


def _reported(line: bytes) -> int:
    try:
        record = json.loads(line)
        used = record["message"]["usage"]
        tokens = sum(count or 0 for name, count in used.items() if name.endswith("put_tokens"))
        return 0 if record.get("isSidechain") else int(tokens)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        return 0
