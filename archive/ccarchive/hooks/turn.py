"""The optional hooks that run on every prompt, tool call or reply. They must be cheap."""

from __future__ import annotations

import os
import time

from ccarchive.base import system
from ccarchive.hooks.call import Call

_GIVE_UP_SECONDS = 60


def prompt(call: Call) -> None:
    if call.payload.agent:
        return
    if call.config["timestamps"]:
        now = time.strftime("%A %Y-%m-%d %H:%M:%S %Z (UTC%z)")
        call.for_model.append(f"The user's local time is {now[:-3]}:{now[-3:]}")
    _recall(call)
    watch_context(call)


def tool_used(call: Call) -> None:
    if not call.payload.agent:
        _recall(call)


def watch_context(call: Call) -> None:
    if call.config["guard.mode"] != "off" and not call.payload.agent:
        from ccarchive.hooks import guarding

        guarding.warn(call)


def _recall(call: Call) -> None:
    """Give back the lost decisions at the first chance after a compaction has reached the disk."""
    if call.config["recall"] != "decisions":
        return
    name = call.state("recall")
    offset = call.home.load(name)
    if offset is None:
        return
    from ccarchive.claude import folders
    from ccarchive.hooks import background, saving
    from ccarchive.memory import recall

    path = folders.locate(call.payload.session, call.payload.transcript)
    stale = time.time() - os.path.getmtime(call.home.path(name)) > _GIVE_UP_SECONDS
    written = path and background.await_summary(path, offset, 0 if stale else 1)
    # Parallel tool calls get here together; the one that removes the marker speaks.
    if (written or stale) and system.remove(call.home.path(name)) and written:
        with call.recording_failure():
            if saving.save(call, "after-compact") in ("stored", "unchanged"):
                call.for_model += recall.decisions_text(call.home, call.payload.session)
