"""What hooks leave behind for `doctor` and the next start, since their errors are invisible."""

from __future__ import annotations

import os
from contextlib import suppress

from ccarchive.base import system, text
from ccarchive.base.home import Home

LOG = "ccarchive.log"
LOG_BYTES = 256 * 1024


def succeeded(home: Home, session: str, when: str) -> None:
    with suppress(OSError):
        home.save("state/last-success", {"time": when, "session": session})
        system.remove(home.path(_failure(session)))


def failed(home: Home, session: str, when: str, event: str, reason: str, tell: bool = True) -> None:
    failure = {"time": when, "session": session, "event": event, "reason": reason}
    with suppress(OSError):
        home.save("state/last-error" if tell else "state/last-miss", failure)
        if tell:
            home.save("state/untold-error", failure)
        if session and tell:
            home.save(_failure(session), failure)
        log = home.path(LOG)
        if os.path.exists(log) and os.path.getsize(log) > LOG_BYTES:
            os.replace(log, log + ".1")
        with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            file.write(text.one_line(f"{when} {event} {session} {reason}").encode() + b"\n")


def last_success(home: Home) -> dict[str, str] | None:
    return home.load("state/last-success")  # type: ignore[no-any-return]


def last_error(home: Home, session: str | None = None) -> dict[str, str] | None:
    """The latest failure of any hook, or a session's own if nothing succeeded for it since."""
    return home.load(_failure(session) if session else "state/last-error")  # type: ignore[no-any-return]


def last_miss(home: Home) -> dict[str, str] | None:
    """A session that ended with no transcript to be found, as one that is never used does."""
    return home.load("state/last-miss")  # type: ignore[no-any-return]


def take_untold(home: Home) -> dict[str, str] | None:
    failure = home.load("state/untold-error")
    return failure if failure and system.remove(home.path("state/untold-error")) else None


def probe(home: Home) -> None:
    """Raise if the archive cannot be written: then no failure could be recorded either."""
    home.create()
    folder = home.repository if os.path.isdir(home.repository) else home.root
    path = os.path.join(folder, f"probe-{os.getpid()}")
    system.write_file(path, [b"\n"], durable=False)
    system.remove(path)


def _failure(session: str) -> str:
    return f"state/failed/{text.file_name(session)}"


def forget(home: Home, sessions: set[str]) -> None:
    """Error messages hold paths, which name projects."""
    names = [LOG, LOG + ".1", *map(_failure, sessions)]
    for name in ("state/last-error", "state/untold-error", "state/last-miss", "state/last-success"):
        if (home.load(name) or {}).get("session") in sessions:
            names.append(name)
    for name in names:
        system.remove(home.path(name))
