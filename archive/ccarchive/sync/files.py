"""What sync keeps in the home. The folder `sync` may hold files of the user's own as well."""

from __future__ import annotations

import os
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.home import Home

_URL = "sync/remote"


def url(home: Home) -> str | None:
    saved = home.load(_URL)
    if isinstance(saved, str):
        return saved
    return None


def save_url(home: Home, address: str) -> None:
    if address != url(home):
        home.save(_URL, address, durable=True)


def mirror(home: Home, trial: bool = False) -> str:
    """All in this folder can be fetched again. A new address is tried in a folder of its own."""
    if trial:
        return home.path("sync", "ccarchive-trial.git")
    return home.path("sync", "ccarchive-mirror.git")


def discard_trial(home: Home) -> None:
    system.remove_tree(mirror(home, trial=True))
    with suppress(OSError):
        os.rmdir(home.path("sync"))


def keep_trial(home: Home) -> None:
    system.remove_tree(mirror(home))
    system.replace(mirror(home, trial=True), mirror(home))


def discard_old_mirror(home: Home) -> None:
    """Version 0.1 kept it elsewhere, and could leave decrypted objects behind when killed."""
    state = home.load("sync/seen/state")
    if isinstance(state, dict) and state.keys() == {"url", "tip", "stamps"}:
        for folder in ("objects", "staging"):
            system.remove_tree(home.path("sync", "quarantine", folder))
        with suppress(OSError):
            os.rmdir(home.path("sync", "quarantine"))
        system.remove_tree(home.path("sync", "seen"))
