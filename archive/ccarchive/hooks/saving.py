"""PreCompact, PostCompact and SessionEnd: the hooks that archive.

Capture and the guard take 50 ms to import, so they are loaded only by a run that needs them.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ccarchive.base import health, system, times
from ccarchive.base.errors import BusyError, NotFoundError
from ccarchive.base.long_paths import reachable
from ccarchive.claude import folders
from ccarchive.hooks.call import Call

ARCHIVED = ("stored", "unchanged")
_PATIENCE = 10.0
_QUIET, _LONGEST_FLUSH = 0.15, 1.0
_MOST_BOOKKEEPING = 64 * 1024
_WORTH_PREPARING = 128 * 1024
_SMALL_ENOUGH_TO_WAIT_FOR = 64 * 1024 * 1024  # SessionEnd gets about 1.5 s


def pre_compact(call: Call) -> None:
    payload = call.payload
    if payload.trigger != "manual":
        _await_flush(call)
    elif call.began_empty() and not folders.locate(payload.session, payload.transcript):
        # /compact before the first prompt. If it does compact, PostCompact reports the miss.
        _note_miss(call)
        return
    size = _size(_transcript(call))
    if save(call, "compact-requested") in ARCHIVED:
        with suppress(OSError, BusyError):
            call.notes.put("archived", size)
        if size > _WORTH_PREPARING and call.config["recall"] == "decisions" and not payload.agent:
            call.in_background("prepare", payload.session)  # while the summary is being written
    if call.config["guard.mode"] != "off":
        from ccarchive.hooks import guarding

        guarding.before_compaction(call)


def post_compact(call: Call) -> None:
    """Claude Code writes the compaction only after this hook returns, so a child waits for it."""
    payload = call.payload
    path = _transcript(call)
    watched = path
    if payload.agent:
        named = f"agent-{payload.agent}.jsonl"
        for side in folders.side_files(path).values():
            if side.endswith(named):
                watched = side
    size = _size(watched)
    call.in_background("follow", payload.session, path, payload.launch, watched, str(size))
    if payload.agent:
        return
    if call.notes.get("guard"):
        from ccarchive.hooks import guarding

        guarding.after_compaction(call)


def session_end(call: Call) -> None:
    payload = call.payload
    path = folders.locate(payload.session, payload.transcript)
    if path is None:
        call.notes.drop()
        _note_miss(call)
        return
    # The child survives if this hook is cut short, and takes what Claude Code writes after it.
    call.in_background("finish", payload.session, path, payload.launch)
    if call.notes.get("guard"):
        from ccarchive.hooks import guarding

        guarding.at_end(call)
    elif _size(path) <= _SMALL_ENOUGH_TO_WAIT_FOR:
        save(call, "session-end", patience=1.0)
    call.notes.drop()


def save_unless_done(call: Call) -> str:
    """PreCompact may have been cut short, or have run many turns ago for a summary made ahead."""
    archived, path = call.notes.take("archived"), _transcript(call)
    if isinstance(archived, int) and not _must_be_saved_now(path, archived):
        return "unchanged"
    return save(call, "compact-requested")


def save(call: Call, event: str, patience: float = _PATIENCE, audit: bool = False) -> str:
    """Returns the capture's status."""
    from ccarchive.sessions.capturing.capture import Request, capture
    from ccarchive.store.repository import Repository

    payload, path = call.payload, _transcript(call)
    request = Request(
        path, event, payload.trigger or None, payload.launch, audit=audit, patience=patience
    )
    try:
        outcome = capture(Repository(call.home), call.config, request)
    except BusyError:
        call.in_background("finish", payload.session, path, payload.launch)
        return "postponed"
    if outcome.skipped:
        reason = f"Cannot read {outcome.skipped[0]}. The rest of the session is archived."
        health.failed(call.home, payload.session, times.stamp(), payload.event, reason)
    elif outcome.status in ARCHIVED:
        health.succeeded(call.home, payload.session, times.stamp())
    else:
        health.succeeded(call.home, "", times.stamp())  # nothing may name an excluded session
        health.recovered(call.home, [payload.session])
    return outcome.status


def _transcript(call: Call) -> str:
    path = folders.locate(call.payload.session, call.payload.transcript)
    if path is None:
        raise NotFoundError(_miss(call))
    return path


def _must_be_saved_now(path: str, archived: int) -> bool:
    """A few rows of bookkeeping always follow PreCompact. They can wait for PostCompact, unless
    Claude Code is set to cut the file at the compaction."""
    grown = _size(path) - archived
    if grown < 0 or grown > _MOST_BOOKKEEPING:
        return True
    if grown and os.environ.get("CLAUDE_CODE_TRANSCRIPT_LOCAL_GC"):
        return True
    with system.open_regular(reachable(path)) as file:
        file.seek(archived)
        return b'"message"' in file.read(grown)


def _size(path: str) -> int:
    return os.path.getsize(reachable(path))


def _note_miss(call: Call) -> None:
    payload = call.payload
    health.missed(call.home, payload.session, times.stamp(), payload.event, _miss(call))


def _miss(call: Call) -> str:
    given = call.payload.transcript or "no path"
    return f"No transcript was found for session {call.payload.session} (Claude Code gave {given})."


def _await_flush(call: Call) -> None:
    """An automatic compaction starts while the last records are still on their way to the disk."""
    started = changed = time.monotonic()
    size = -1
    while time.monotonic() - changed < _QUIET and time.monotonic() - started < _LONGEST_FLUSH:
        path = folders.locate(call.payload.session, call.payload.transcript)
        now = -1
        if path:
            now = _size(path)
        if now != size or not path:
            size, changed = now, time.monotonic()
        __import__("ccarchive.sessions.capturing.capture")  # while there is nothing else to do
        time.sleep(0.01)
