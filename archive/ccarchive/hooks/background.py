"""Work that hooks hand to a detached process, so that Claude Code does not wait for it."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

from ccarchive.base import health, state, system, times
from ccarchive.base.errors import ArchiveError, BusyError
from ccarchive.base.home import Home
from ccarchive.base.long_paths import reachable
from ccarchive.claude import folders
from ccarchive.claude.payload import Payload
from ccarchive.hooks import saving
from ccarchive.hooks.call import Call
from ccarchive.memory import recall
from ccarchive.sessions import catalog, resolve
from ccarchive.sessions.judging import changes
from ccarchive.sessions.sweeping.sweep import Sweep
from ccarchive.upkeep import interrupted, pack

_LONGEST_WAIT = 20.0
_MOST_FAILURES = 5
_MANY = 20
_SETTLE = 0.3
_FOREVER = float("inf")


def run(root: str, task: str, *arguments: str) -> None:
    home = Home(root)
    if task in ("sweep", "tidy"):
        _for_archive(home, task, list(arguments))
    else:
        _for_session(home, task, *arguments)


def _for_archive(home: Home, task: str, sessions: list[str]) -> None:
    """`tidy` is for the given sessions, or else for all."""
    call = Call(home, "background", Payload({"hook_event_name": f"the background {task}"}))
    with call.recording_failure():
        if task == "sweep":
            sessions = _sweep(home)
        elif not sessions:
            sessions = [entry.session for entry in catalog.load(home)]
        _tidy(home, sessions)
        _pack_if_due(home)


def _for_session(
    home: Home, task: str, session: str = "", path: str = "", launch: str = "", *rest: str
) -> None:
    fields = {
        "hook_event_name": f"the background {task}",
        "session_id": session,
        "transcript_path": path,
        "cwd": launch,
    }
    call = Call(home, "background", Payload(fields))
    with call.recording_failure():
        if task == "prepare":
            _prepare_recall(home, session)
            return
        if task == "follow":
            _await_summary(rest[0], int(rest[1]))
            if _save(call, "after-compact") == "stored":
                _prepare_diff(home, session)
        elif task == "finish":
            _save(call, "session-end")
            _sync(call)
        _pack_if_due(home)


def _pack_if_due(home: Home) -> None:
    if pack.is_due(home):
        pack.run(home)


def _save(call: Call, event: str) -> str:
    time.sleep(_SETTLE)
    # Whoever has deleted the archive or the transcript in the meantime meant to.
    if os.path.isdir(call.home.root) and folders.is_transcript(call.payload.transcript):
        return saving.save(call, event, _FOREVER, audit=True)
    return ""


def _sync(call: Call) -> None:
    if call.config["sync.auto"]:
        from ccarchive.sync import auto  # late: few use it, and its cipher may not be installed

        auto.run(call.home)


def _await_summary(path: str, offset: int) -> None:
    """Wait until a compaction's summary has been written after `offset`."""
    deadline = time.monotonic() + _LONGEST_WAIT
    tail = b""
    with suppress(OSError):
        while time.monotonic() < deadline:
            with system.open_regular(reachable(path)) as file:
                if os.fstat(file.fileno()).st_size < offset:
                    offset = 0  # Claude Code has cut the file at the compaction
                file.seek(offset)
                while block := file.read(1 << 20):
                    offset += len(block)
                    tail = tail[-32:] + block
                    if b'"isCompactSummary"' in tail:
                        return
            time.sleep(0.03)


def _sweep(home: Home) -> list[str]:
    """Returns the sessions that it stored."""
    stored = []
    with suppress(BusyError), home.lock("sweep", patience=0):
        interrupted.finish(home)
        report = Sweep(home, thorough=True).run(audit=True)
        for session, reason in report.failures[:_MOST_FAILURES]:
            health.failed(home, session, times.stamp(), "the sweep", reason)
        state.drop_abandoned(home)
        stored = report.stored
    return stored


def _tidy(home: Home, imported: list[str]) -> None:
    """Nobody waits for this, so it gives way to everything else."""
    if sys.platform != "win32":
        os.nice(10)
    if imported:
        from ccarchive.upkeep import prepare  # late: most starts import nothing

        if len(imported) >= _MANY:
            pack.run(home)  # due or not, it fills the cache that keeps `forget` fast
        prepare.run(home, imported)


def _prepare_diff(home: Home, session: str) -> None:
    """Digest the earlier compactions now, so that `diff` need not while the user waits."""
    with suppress(ArchiveError, MemoryError):
        changes.of_thread(home, resolve.thread(home, session))
    _prepare_recall(home, session)


def _prepare_recall(home: Home, session: str) -> None:
    with suppress(ArchiveError, MemoryError):
        recall.words_for(home, session, None)
