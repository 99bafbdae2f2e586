"""Work that hooks hand to a detached process, so that the client does not wait for it."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ccarchive.base import health, system, times
from ccarchive.base.errors import ArchiveError, BusyError
from ccarchive.base.home import Home
from ccarchive.claude.payload import Payload
from ccarchive.hooks import saving
from ccarchive.hooks.call import Call

_LONGEST_WAIT = 20.0
_MANY_COMPACTIONS = 4
_SETTLE = 0.3
_FOREVER = float("inf")


def run(
    root: str, task: str, session: str = "", path: str = "", launch: str = "", *rest: str
) -> None:
    fields = {
        "hook_event_name": f"the background {task}",
        "session_id": session,
        "transcript_path": path,
        "cwd": launch,
    }
    call = Call(Home(root), "background", Payload(fields))
    with call.recording_failure():
        if task == "sweep":
            _sweep(call)
            return
        if task == "follow":
            await_summary(rest[0], int(rest[1]), _LONGEST_WAIT)
        time.sleep(_SETTLE)
        # Whoever has deleted the archive or the transcript in the meantime meant to.
        if os.path.isdir(root) and os.path.exists(path):
            event = "session-end" if task == "finish" else "after-compact"
            if saving.save(call, event, _FOREVER, audit=True) == "stored" and task == "follow":
                _prepare_diff(call.home, session)


def await_summary(path: str, offset: int, patience: float) -> bool:
    """Wait until a compaction's summary has been written after `offset`."""
    deadline, tail = time.monotonic() + patience, b""
    with suppress(OSError):
        while True:
            with system.open_regular(path) as file:
                file.seek(offset)
                while block := file.read(1 << 20):
                    offset, tail = offset + len(block), tail[-32:] + block
                    if b'"isCompactSummary"' in tail:
                        return True
            if time.monotonic() >= deadline:
                break
            time.sleep(0.03)
    return False


def _sweep(call: Call) -> None:
    from ccarchive.sessions.sweep import Sweep

    with suppress(BusyError), call.home.lock("sweep", patience=0):
        sweep = Sweep(call.home)
        report = sweep.run(audit=True)
        for session, reason in report.failures[:5]:
            health.failed(call.home, session, times.stamp(), "the sweep", reason)
        for entry in sweep.entries:
            if entry.compactions >= _MANY_COMPACTIONS and entry.session in report.stored:
                _prepare_diff(call.home, entry.session)


def _prepare_diff(home: Home, session: str) -> None:
    """Digest the earlier compactions now, so that `diff` need not while the user waits."""
    from ccarchive.sessions import changes
    from ccarchive.sessions.names import Names

    with suppress(ArchiveError, MemoryError):
        changes.of_thread(home, Names(home).thread(session))
