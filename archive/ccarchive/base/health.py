"""state/health.json: what hooks leave for `doctor` and the next start, as their errors are
invisible. A failure to write it is never raised."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ccarchive.base import system, text
from ccarchive.base.errors import BusyError
from ccarchive.base.home import Home
from ccarchive.base.state import SessionState

LOG = "ccarchive.log"
LOG_BYTES = 256 * 1024
_FILE = "state/health.json"
_MOST_FAILING = 50
_SUCCESS, _ERROR, _MISS, _UNTOLD = "last-success", "last-error", "last-miss", "untold-error"
_FAILING = "failing:"  # followed by a session for which nothing has succeeded since
# The first release kept each of these in a file of its own.
_OLD_FILES = (_SUCCESS, _ERROR, _MISS, _UNTOLD)
_OLD_FOLDERS = ("failed", "spoke", "guard", "window", "recall")


class Event(NamedTuple):
    time: str
    session: str
    event: str = ""
    reason: str = ""


def succeeded(home: Home, session: str, when: str) -> None:
    with suppress(OSError, BusyError), _editing(home) as events:
        events[_SUCCESS] = Event(when, session)
        events.pop(_FAILING + session, None)


def recovered(home: Home, sessions: Iterable[str]) -> None:
    """A sweep has caught up with these sessions."""
    keys = _load(home).keys() & {_FAILING + session for session in sessions}
    if keys:
        with suppress(OSError, BusyError), _editing(home) as events:
            for key in keys:
                events.pop(key, None)


def failed(home: Home, session: str, when: str, event: str, reason: str) -> None:
    failure = Event(when, session, event, reason)
    with suppress(OSError, BusyError), _editing(home) as events:
        events[_ERROR] = events[_UNTOLD] = failure
        if session:
            events[_FAILING + session] = failure
        for key in [key for key in events if key.startswith(_FAILING)][:-_MOST_FAILING]:
            del events[key]
        _log(home, failure)


def missed(home: Home, session: str, when: str, event: str, reason: str) -> None:
    """A session had no transcript to be found, as happens to one that is never used."""
    with suppress(OSError, BusyError), _editing(home) as events:
        events[_MISS] = Event(when, session, event, reason)
        _log(home, events[_MISS])


def last_success(home: Home) -> Event | None:
    return _load(home).get(_SUCCESS)


def last_error(home: Home) -> Event | None:
    return _load(home).get(_ERROR)


def last_miss(home: Home) -> Event | None:
    return _load(home).get(_MISS)


def failing(home: Home) -> dict[str, Event]:
    """The sessions for which nothing has succeeded since their last failure."""
    return {e.session: e for key, e in _load(home).items() if key.startswith(_FAILING)}


def take_untold(home: Home) -> Event | None:
    if _UNTOLD not in _load(home):
        return None
    with _editing(home) as events:
        return events.pop(_UNTOLD, None)


def probe(home: Home) -> None:
    """Raise if the archive cannot be written: then no failure could be recorded either."""
    home.create()
    folder = home.root
    if os.path.isdir(home.repository):
        folder = home.repository
    path = os.path.join(folder, f"probe-{os.getpid()}")
    system.write_file(path, [b"\n"], durable=False)
    system.remove(path)


def forget(home: Home, sessions: set[str]) -> None:
    """Remove all that hooks noted about these sessions, and the log: messages name projects."""
    with _editing(home) as events:
        for key, event in list(events.items()):
            if event.session in sessions:
                del events[key]
    for session in sessions:
        SessionState(home, session).drop()
    for name in (LOG, LOG + ".1"):
        system.remove(home.path(name))


@contextmanager
def _editing(home: Home) -> Iterator[dict[str, Event]]:
    with home.lock("health", patience=5):
        is_first = not os.path.exists(home.path(_FILE))
        events = _load(home)
        yield events
        home.save(_FILE, {key: event._asdict() for key, event in events.items()})
        if is_first:
            home.delete("state", "|".join(_OLD_FILES))
            for folder in _OLD_FOLDERS:
                home.delete(f"state/{folder}", r"[0-9a-f]{8}-[0-9a-f-]{27}(\.[a-z]+)?")


def _load(home: Home) -> dict[str, Event]:
    rows = home.load(_FILE)
    if not isinstance(rows, dict):
        rows = {name: home.load(f"state/{name}") for name in _OLD_FILES}
    events = {}
    for key, row in rows.items():
        with suppress(TypeError):
            event = Event(**row)
            if all(isinstance(field, str) for field in event):
                events[key] = event
    return events


def _log(home: Home, event: Event) -> None:
    log = home.path(LOG)
    with suppress(OSError):
        if os.path.exists(log) and os.path.getsize(log) > LOG_BYTES:
            system.replace(log, log + ".1")
        line = text.one_line(f"{event.time} {event.event} {event.session} {event.reason}")
        with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            file.write(line.encode() + b"\n")
