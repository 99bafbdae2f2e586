"""What hooks remember about a session between two of their runs: one small file per session."""

from __future__ import annotations

import re
import time

from ccarchive.base import system
from ccarchive.base.home import Home

TYPE_CHECKING = False  # importing typing would be a third of the prompt hook's time
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FOLDER = "state/sessions"
_NAME = r"[0-9a-f]{8}-[0-9a-f-]{27}\.json"  # the home may hold files of the user's own
_PATIENCE = 5.0
_LIFETIME = 30 * 86400


class SessionState:
    """JSON values by key. Reading takes no lock, as the file is always replaced whole."""

    def __init__(self, home: Home, session: str) -> None:
        self._home = home
        self._name = f"{FOLDER}/{_file_name(session)[:240]}.json"

    def exists(self) -> bool:
        return bool(self._values())

    def get(self, key: str) -> Any:
        return self._values().get(key)

    def put(self, key: str, value: Any) -> None:
        self.update(key, lambda _: value)

    def take(self, key: str) -> Any:
        """Remove a value. Of several hooks that run at once, only one gets it."""
        if self.get(key) is None:
            return None
        return self.update(key, lambda _: None)

    def update(self, key: str, change: Callable[[Any], Any]) -> Any:
        """Replace a value by `change(value)`, where None means absent. Returns the old one."""
        with self._home.lock("state", patience=_PATIENCE):
            values = self._values()
            old = values.pop(key, None)
            new = change(old)
            if new is not None:
                values[key] = new
            if values:
                self._home.save(self._name, values)
            else:
                self.drop()
        return old

    def drop(self) -> None:
        system.remove(self._home.path(self._name))

    def _values(self) -> dict[str, Any]:
        values = self._home.load(self._name)
        if isinstance(values, dict):
            return values
        return {}


def drop_abandoned(home: Home) -> None:
    """A session that crashed never ended, and so never removed its file."""
    for entry in system.listing(home.path(FOLDER)):
        try:
            if re.fullmatch(_NAME, entry.name) and entry.stat().st_mtime < time.time() - _LIFETIME:
                system.remove(entry.path)
        except FileNotFoundError:
            continue


def _file_name(session: str) -> str:
    if session.isascii() and session.replace("-", "").isalnum():
        return session
    from ccarchive.base.text import file_name  # kept off the prompt hook's path, for its start-up

    return file_name(session)
