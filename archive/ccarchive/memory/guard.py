"""When an automatic compaction is refused, and how to say so."""

from __future__ import annotations

import os
import time

from ccarchive.base.config import Config

_MOST_FILES = 50_000


def objection(config: Config, launch: str) -> str:
    """Why a compaction should not happen now; empty if it may."""
    mode, patterns, minutes = config["guard.mode"], config["guard.paths"], config["guard.minutes"]
    if config.problem or mode == "off":
        return ""
    if mode == "handoff":
        return "guard.mode is handoff"
    changed = _recently_changed(launch, patterns, minutes * 60)
    if mode == "busy":
        return f"{changed} changed in the last {minutes} minutes" if changed else ""
    return (
        ""
        if changed
        else f"no file matching {', '.join(patterns)} has changed in the last {minutes} minutes"
    )


def advice(config: Config, reason: str, refused: bool) -> str:
    verb = "was refused" if refused else "will be refused"
    fresh = (
        "a fresh session with a handoff" if config["guard.mode"] == "handoff" else "a fresh session"
    )
    first = {"busy": "Wait, or type", "unsaved": "Update one, or type"}
    return (
        f"Automatic compaction {verb}: {reason}. {first.get(config['guard.mode'], 'Type')} "
        f"/clear for {fresh}, or /compact to compact anyway."
    )


def _recently_changed(launch: str, patterns: list[str], seconds: float) -> str:
    import glob
    from itertools import islice

    from ccarchive.base import projects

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
