"""The optional hooks that run on every prompt, tool call or reply. They must be cheap."""

from __future__ import annotations

import time

from ccarchive.hooks.call import Call


def prompt(call: Call) -> None:
    if call.config["timestamps"]:
        now = time.strftime("%A %Y-%m-%d %H:%M:%S %Z (UTC%z)")
        call.for_model.append(f"The user's local time is {now[:-3]}:{now[-3:]}")
    watch_context(call)


def watch_context(call: Call) -> None:
    if call.config["guard.mode"] != "off" and not call.payload.agent:
        from ccarchive.hooks import guarding  # late: it would double the timestamp hook's time

        guarding.warn(call)
