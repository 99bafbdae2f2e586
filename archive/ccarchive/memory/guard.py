"""When an automatic compaction is refused, and how to say so."""

from __future__ import annotations

import glob
import os
import time
from itertools import islice

from ccarchive.base import projects
from ccarchive.base.config import Config

_MOST_FILES = 50_000
_WAYS_OUT = {
    "handoff": "Type /clear for a fresh session with a handoff",
    "busy": "Wait, or type /clear for a fresh session",
    "unsaved": "Update one, or type /clear for a fresh session",
}


def objection(config: Config, launch: str) -> str:
    """Why a compaction should not happen now; empty if it may."""
    mode, patterns, minutes = config["guard.mode"], config["guard.paths"], config["guard.minutes"]
    if config.problem or mode == "off":
        return ""
    if mode == "handoff":
        return "guard.mode is handoff"
    changed = _recently_changed(launch, patterns, minutes * 60)
    if mode == "busy" and changed:
        return f"{changed} changed in the last {minutes} minutes"
    if mode == "unsaved" and not changed:
        return f"no file matching {', '.join(patterns)} has changed in the last {minutes} minutes"
    return ""


def advice(config: Config, reason: str, refused: bool) -> str:
    verb = "will be refused"
    if refused:
        verb = "was refused"
    way_out = _WAYS_OUT[config["guard.mode"]]
    return f"Automatic compaction {verb}: {reason}. {way_out}, or /compact to compact anyway."


def _recently_changed(launch: str, patterns: list[str], seconds: float) -> str:
    if not os.path.isdir(launch):
        raise NotADirectoryError(0, "The guard cannot find the project", launch)
    since = time.time() - seconds
    for root in dict.fromkeys([projects.checkout(launch), launch]):
        for pattern in map(os.path.expanduser, patterns):
            if os.path.isdir(os.path.join(root, pattern)):
                pattern = os.path.join(glob.escape(pattern), "**")
            for name in islice(glob.iglob(pattern, root_dir=root, recursive=True), _MOST_FILES):
                path = os.path.join(root, name)
                if os.path.isfile(path) and os.path.getmtime(path) >= since:
                    return name
    return ""
