"""The setting `sync.auto`: a sync in the background after a session has ended."""

from __future__ import annotations

from ccarchive.base import config, health, times
from ccarchive.base.errors import BusyError, explain
from ccarchive.base.home import Home
from ccarchive.sessions.sweeping.sweep import Sweep
from ccarchive.sync.exchange import sync


def run(home: Home) -> None:
    """It asks nothing. A failure is left for the next session's start to tell."""
    if not config.load(home)["sync.auto"]:
        return
    # However many sessions end together, one sync waits for the one that is running.
    try:
        with home.lock("sync-queue", patience=0), home.lock("sync"):
            pass
    except BusyError:
        return
    try:
        failure = sync(home, lambda: Sweep(home).run(), unattended=True).failure()
    except Exception as error:  # nobody sees this process's output
        failure = explain(error)
    if failure:
        health.failed(home, "", times.stamp(), "the automatic sync", failure)
