"""How large a model's context is, and the size at which Claude Code compacts it."""

from __future__ import annotations

import json
import os
import re

from ccarchive.base.home import client_folder

WINDOW, LARGE_WINDOW = 200_000, 1_000_000
COMPACTS_WITHIN = 33_000  # of the end of the compaction window
_KEPT_FOR_THE_SUMMARY = 20_000
_FIRST_LARGE_VERSION = (4, 7)
_DEFAULT_COMPACTION_WINDOW = 400_000
_SMALLEST_COMPACTION_WINDOW = 100_000
_NAME = r"claude-([a-z]+)-(\d{1,2})(?!\d)(?:-(\d{1,2})(?!\d))?"


def window_of(model: str, fullest: int = 0) -> int:
    """A transcript names the model but not its window, which for an older model can be either.

    `fullest` is the most tokens that the session is known to have held.
    """
    if fullest > WINDOW * 1.1:
        return LARGE_WINDOW
    if os.environ.get("CLAUDE_CODE_DISABLE_1M_CONTEXT", "").lower() in ("1", "true", "yes", "on"):
        return WINDOW
    if model.endswith("[1m]") or _is_large_by_default(model):
        return LARGE_WINDOW
    return WINDOW


def compaction_window(model: str, window: int, launch: str, config_folder: str = "") -> int:
    """The part of the model's window that Claude Code fills before it compacts by itself."""
    chosen = _tokens(os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"))
    if not chosen:
        chosen = _tokens(_setting(model, launch, config_folder or client_folder()))
    limit = min(chosen or window, window)
    percent = os.environ.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "")
    if re.fullmatch(r"[1-9][0-9]?(\.[0-9]+)?|100", percent):
        threshold = (limit - _KEPT_FOR_THE_SUMMARY) * float(percent) / 100
        return min(int(threshold) + COMPACTS_WITHIN, limit)
    if not chosen and _is_large_by_default(model):
        return min(_DEFAULT_COMPACTION_WINDOW, limit)
    return limit


def _is_large_by_default(model: str) -> bool:
    name = re.search(_NAME, model)
    return name is not None and (int(name[2]), int(name[3] or 0)) >= _FIRST_LARGE_VERSION


def _setting(model: str, launch: str, config_folder: str) -> object:
    """The nearest settings file that has a value decides. In it, the model's own value wins."""
    for path in (
        os.path.join(launch, ".claude", "settings.local.json"),
        os.path.join(launch, ".claude", "settings.json"),
        os.path.join(config_folder, "settings.json"),
    ):
        settings = _read(path)
        for name, own in _table(settings.get("modelSettings")).items():
            if canonical(name) == canonical(model) and "autoCompactWindow" in _table(own):
                return _table(own)["autoCompactWindow"]
        if "autoCompactWindow" in settings:
            return settings["autoCompactWindow"]
    return None


def canonical(model: str) -> str:
    """Without the date, `[1m]`, or a cloud provider's additions."""
    name = re.search(_NAME, model)
    if name:
        return name[0]
    return model


def _tokens(value: object) -> int:
    """0 for "auto", and for anything else that is no size."""
    if not re.fullmatch(r"[0-9]{1,9}", str(value)):
        return 0
    return max(int(str(value)), _SMALLEST_COMPACTION_WINDOW)


def _read(path: str) -> dict[str, object]:
    try:
        with open(path, "rb") as file:
            return _table(json.loads(file.read()))
    except (OSError, ValueError, RecursionError):
        return {}


def _table(value: object) -> dict[str, object]:
    if isinstance(value, dict):
        return value
    return {}
