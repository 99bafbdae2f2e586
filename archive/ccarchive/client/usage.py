"""How full the context is, read from the end of the live transcript."""

from __future__ import annotations

import json
import os

from ccarchive import system
from ccarchive.home import client_folder

WINDOW = 200_000
COMPACTS_WITHIN = 33_000  # of the end of the window
FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def window(reported: int | None) -> int:
    """The model's window, or the smaller one that the user has set for automatic compaction."""
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
    try:
        if not chosen:
            with open(os.path.join(client_folder(), "settings.json"), "rb") as file:
                chosen = json.loads(file.read())["autoCompactWindow"]
        return min(int(chosen or 0) or WINDOW, reported or WINDOW)
    except (OSError, ValueError, KeyError, TypeError):
        return reported or WINDOW


def nearly_full(size: int) -> int:
    return int((size - COMPACTS_WITHIN) * 0.85)


def tokens_in_context(transcript: str) -> int:
    """What the API reported with the latest reply; 0 if there is none since the last compaction."""
    for reach in (1 << 17, 1 << 23):
        try:
            with system.open_regular(transcript) as file:
                file.seek(max(os.fstat(file.fileno()).st_size - reach, 0))
                lines = file.read().split(b"\n")
        except OSError:
            break
        for line in reversed(lines):
            if b'"compact_boundary"' in line:
                return 0
            if b'"usage"' in line and (tokens := _reported(line)):
                return tokens
    return 0


def _reported(line: bytes) -> int:
    try:
        record = json.loads(line)
        used = record["message"]["usage"]
        return 0 if record.get("isSidechain") else sum(int(used.get(name) or 0) for name in FIELDS)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return 0
