"""From a name, as the user types it, to sessions and snapshots."""

from __future__ import annotations

import os
import re
import warnings

from ccarchive.base import times
from ccarchive.base.errors import AmbiguousError, DamagedError, DamageWarning, NotFoundError
from ccarchive.base.home import Home
from ccarchive.sessions import catalog
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store import frames, snapshots
from ccarchive.store.manifest import POST, PRE, agent_of
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredSnapshot


def latest_snapshot(home: Home, entry: Entry, agent: str | None) -> Snapshot:
    tips = _tips(home, [entry], False)
    return Snapshot.of(home, _of_agent(tips, entry.session, agent or "")[0])


def threads(home: Home, name: str, sound: bool = False) -> list[ArchivedThread]:
    """SESSION or SESSION/AGENT, as each machine has it; this machine's first."""
    session, _, agent = name.partition("/")
    return _of_agent(_tips(home, catalog.named(home, session), sound), session, agent)


def thread(home: Home, name: str, number: int | None = None, sound: bool = False) -> ArchivedThread:
    """From the first machine that has compaction `number`. Two that differ are an error."""
    found = threads(home, name, sound)
    having = [one for one in found if len(one.compactions) >= (number or 0)]
    if number and len({one.compaction(number)["uuid"] for one in having}) > 1:
        candidates = {}
        for one in having:
            for event in (PRE, POST):
                if half := one.pair_half(number, event):
                    candidates[half.id[:10]] = f"{event} on {half.branch.origin}"
        raise AmbiguousError(f"Compaction {number} of {name}", candidates)
    return (having or found)[0]


def snapshot(home: Home, name: str, before_compaction: bool = False) -> Snapshot:
    """A bare session means its latest snapshot, or the one before its latest compaction."""
    if _has_moment(home, name):
        session, _, when = name.rpartition("@")
        return _at(home, session, when)
    if found := _commit(home, name):
        return Snapshot.of(home, found)
    if not before_compaction:
        return Snapshot.of(home, thread(home, name, sound=True))
    found = _compacted(home, name)
    if found.compactions:
        return _half(home, found, len(found.compactions), PRE)
    return Snapshot.of(home, found)


def compaction(home: Home, name: str, number: int | None) -> tuple[ArchivedThread, int | None]:
    """A transcript as of now, and which of its compactions a session or snapshot name means."""
    if not _has_moment(home, name) and not _commit(home, name):
        if number:
            return thread(home, name, number, sound=True), number
        return _compacted(home, name, sound=True), None
    found = snapshot(home, name).thread
    if found.agent is None:
        found = ArchivedThread(found.tip, found.tip.manifest["file"])
    if not found.compactions and not number:
        return found, None
    return found.newest(), number or len(found.compactions)


def with_prefix(home: Home, prefix: str) -> list[Snapshot]:
    return [Snapshot.of(home, ArchivedThread(found)) for found in _commits(home, prefix)]


def _commits(home: Home, prefix: str) -> list[StoredSnapshot]:
    if not re.fullmatch(r"[0-9a-fA-F]{2,40}", prefix) or not os.path.isdir(home.repository):
        return []
    return snapshots.with_prefix(Repository(home), prefix.lower())


def _tips(home: Home, entries: list[Entry], sound: bool) -> list[StoredSnapshot]:
    """The latest snapshots. An earlier one stands in for one that cannot say what it holds; and
    with `sound`, which is for reading and never for restoring, for one whose end is damaged."""
    repository, session = Repository(home), entries[0].session
    tips, cause = [], ""
    for entry in entries:
        try:
            tip = snapshots.latest(repository, entry.branch)
            if tip and (sound or entry.damage):
                _require_its_end(tip)
        except DamagedError as error:
            cause, tip = error.cause, snapshots.newest_sound(repository, entry.branch)
            if tip:
                message = (
                    f"This is session {session} as of {times.friendly(tip.manifest['time'])}, "
                    f"its last sound snapshot. {error}"
                )
                warnings.warn(message, DamageWarning, stacklevel=1)
        if tip:
            tips.append(tip)
    if not tips and cause:
        raise DamagedError(f"in session {session}, {cause}")
    if not tips:
        raise NotFoundError(f"Session {session} has been forgotten.")
    return tips


def _require_its_end(tip: StoredSnapshot) -> None:
    """Damage further back is met, and named, only by what reads that far."""
    tip.require_readable()
    for frame in frames.load(tip.repository, tip.main.tree)[-1:]:
        frames.stored(tip.repository, frame)


def _of_agent(tips: list[StoredSnapshot], session: str, agent: str) -> list[ArchivedThread]:
    if not agent:
        return [ArchivedThread(tip) for tip in tips]
    files = {}
    for tip in tips:
        for file in tip.side_files:
            if name := agent_of(file):
                files[name] = file
    wanted = agent.removeprefix("agent-")
    found = [name for name in files if name.startswith(wanted)]
    if wanted in files:
        found = [wanted]
    if len(found) > 1:
        raise AmbiguousError(repr(f"{session}/{agent}"), [f"{session}/{name}" for name in found])
    if not found:
        raise NotFoundError(
            f"No subagent is called {agent!r}. `ccarchive log {session}` lists them."
        )
    file = files[found[0]]
    return [ArchivedThread(tip, file) for tip in tips if file in tip.side_files]


def _compacted(home: Home, name: str, sound: bool = False) -> ArchivedThread:
    found = threads(home, name, sound)
    return next((one for one in found if one.compactions), found[0])


def _has_moment(home: Home, name: str) -> bool:
    """A session that was named after a file may have an @ in its id."""
    if "@" not in name:
        return False
    return all(entry.session != name for entry in catalog.with_prefix(home, name))


def _at(home: Home, session: str, when: str) -> Snapshot:
    if pair := re.fullmatch(r"([0-9]{1,9}):(pre|post)", when.lower()):
        number, event = int(pair[1]), {"pre": PRE, "post": POST}[pair[2]]
        return _half(home, thread(home, session, number), number, event)
    if when.isdecimal():
        name = f"{session}@{when}"
        raise AmbiguousError(name, [f"{name}:pre", f"{name}:post"])
    found = thread(home, session)
    if latest := snapshots.latest(found.tip.repository, found.tip.branch):
        latest.require_readable()  # or a time could silently mean an earlier snapshot
    limit, first = found.moment(when, end=True), ""
    for stored in found.snapshots():
        if stored.file(found.file):
            first = stored.manifest["time"]
            if first <= limit:
                return Snapshot.of(home, ArchivedThread(stored, found.file))
    raise NotFoundError(
        f"The session's first snapshot is of {times.dated(first)}. "
        f"To read an earlier moment, use `ccarchive show {session} --at TIME`."
    )


def _half(home: Home, found: ArchivedThread, number: int, event: str) -> Snapshot:
    half = found.pair_half(found.compaction(number)["number"], event)
    if half is None:
        raise NotFoundError(
            f"Compaction {number} has no {event} snapshot: it was forgotten, or its summary "
            f"is not written yet. See `ccarchive log {catalog.shortener(home)(found.session)}`."
        )
    return Snapshot.of(home, ArchivedThread(half, found.file), with_history=True)


def _commit(home: Home, name: str) -> ArchivedThread | None:
    prefix, _, agent = name.partition("/")
    if len(prefix) < 4:
        return None
    found = _commits(home, prefix)
    if not found:
        return None
    sessions = catalog.matching(home, prefix)
    if any(entry.session == prefix for entry in sessions):
        return None
    if len(found) > 1 or sessions:
        candidates = {one.id[:12]: f"snapshot of {one.branch.key[:8]}" for one in found}
        raise AmbiguousError(repr(prefix), candidates | catalog.described(sessions))
    return _of_agent(found, prefix, agent)[0]
