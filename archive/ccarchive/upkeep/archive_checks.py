"""Does the archive hold all that it should?"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import humanize

from ccarchive.base import health, projects, times
from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.base.patterns import Pattern
from ccarchive.base.state import SessionState
from ccarchive.base.text import count
from ccarchive.claude import folders
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.rules import consent, unfinished
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.sessions.sweeping import risk
from ccarchive.sessions.sweeping.due import Due
from ccarchive.sessions.sweeping.sweep import Sweep
from ccarchive.store import branches, snapshots
from ccarchive.store.repository import Repository
from ccarchive.upkeep import hook_checks, interrupted, pack
from ccarchive.upkeep.findings import MOST_OF_A_KIND, NOTE, OK, PROBLEM, Remark

_IMPORT = "Run `ccarchive snapshot --all`."


def examine(home: Home, folder: str) -> Iterator[Remark]:
    sweep = Sweep(home, also=consent.here("all"), thorough=True)
    if os.path.isdir(home.root):
        health.probe(home)
    entries = sweep.entries
    yield OK, f"{_amount(home, entries)} in {home.root}"
    if sys.platform == "win32" and not Pattern("~").holds(home.root):
        yield NOTE, f"{home.root} is outside your profile, so check that only you can read it."
    if unfinished.listed(home):
        yield PROBLEM, "A `forget` was interrupted. Run `ccarchive log` to finish it."
    if interrupted.is_erasing(home):
        yield (
            PROBLEM,
            "An erasure was interrupted, so the archive may still hold the text. "
            "Run `ccarchive log` to finish it.",
        )
    if sweep.policy.problem:
        yield PROBLEM, sweep.policy.problem
    for entry in entries:
        if entry.damage:
            yield PROBLEM, f"Session {entry.session}: {entry.damage}. Run `ccarchive verify`."
    for branch in branches.of_kind(home.repository, branches.DAMAGED):
        yield (
            PROBLEM,
            f"Session {branch.key} has damaged history set aside. Run `ccarchive verify`.",
        )
    if not sweep.policy.config.exclusions_unsure:
        if sweep.policy.excludes(Place("", projects.around(folder), "")):
            yield NOTE, "This folder is excluded, so its sessions are not archived."
        yield from _waiting(home, sweep.due(), folder)


def _amount(home: Home, entries: list[Entry]) -> str:
    sessions = {entry.session: entry for entry in entries}
    if not sessions:
        return "The archive, still empty, is"
    raw = sum(entry.size for entry in sessions.values())
    stored = pack.disk_use(home).archive
    sizes = f"{humanize.naturalsize(raw)} stored in {humanize.naturalsize(stored)}"
    if raw > stored:
        sizes += f" ({1 - stored / raw:.0%} saved)"
    return f"{count(len(sessions), 'session')}, {sizes},"


def _waiting(home: Home, due: list[Due], folder: str) -> Iterator[Remark]:
    repository = Repository(home)
    unreadable = [item for item in due if item.start is None]
    new = [item for item in due if item.size and not item.archived]
    behind = [item for item in due if item.size and item.archived and _lags(repository, item)]
    for item in unreadable[:MOST_OF_A_KIND]:
        yield PROBLEM, f"{item.path} cannot be read, so it is not archived. Check its permissions."
    if new:
        yield NOTE, f"{count(len(new), 'session')} not yet archived. {_IMPORT}"
    if behind:
        yield NOTE, f"{count(len(behind), 'session')} with records not yet archived. {_IMPORT}"
    if not (unreadable or new or behind):
        yield OK, "No session is waiting to be archived"
    agreed = Policy(home)
    covered = [d for d in new if d.place and agreed.verdict(d.place) is Verdict.COVERED]
    at_risk = _at_risk(covered + behind, folder)
    if at_risk:
        amount = count(len(at_risk), "session")
        yield (
            PROBLEM,
            f"Claude Code's next cleanup will delete unarchived parts of {amount}. {_IMPORT}",
        )
    yield from _without_hooks(home, covered, folder)


def _lags(repository: Repository, item: Due) -> bool:
    """Whether the transcript, or any other file of the session, is not archived at its size."""
    with suppress(DamagedError, FileNotFoundError):
        last = snapshots.latest(repository, repository.own(branches.SESSIONS, item.session))
        if last is None or last.main.state["bytes"] != item.size:
            return True
        for name, path in folders.side_files(item.path, last.manifest["plans"], item.held).items():
            stored = last.file(name)
            if stored is None or stored.state["bytes"] != os.path.getsize(path):
                return True
    return False  # damage is reported as such


def _at_risk(waiting: list[Due], folder: str) -> list[Due]:
    limit = risk.deadline(folder, risk.SOON)
    unheld = [item for item in waiting if not item.held]
    return [item for item in unheld if min(item.modified, risk.oldest_side_file(item.path)) < limit]


def _without_hooks(home: Home, unarchived: list[Due], folder: str) -> Iterator[Remark]:
    """Not every setting that stops hooks can be seen from here, but its effect can: a session
    began after the hooks were installed, and no hook has left a trace since."""
    files = hook_checks.files_by_scope(folder)
    if not unarchived or not hook_checks.installed_in(files):
        return
    latest = unarchived[-1]
    changed = max(os.path.getmtime(f.path) for f in files.values() if os.path.exists(f.path))
    began = ""
    if latest.start:
        began = times.normal(latest.start.time) or ""
    success = health.last_success(home)
    if not times.stamp(changed) < began <= times.stamp():
        return
    if SessionState(home, latest.session).exists() or (success and success.time >= began):
        return
    yield (
        PROBLEM,
        f"No hook ran for session {latest.session}, which began {times.friendly(began)}. In "
        "Claude Code, /hooks shows whether a policy or an untrusted folder turns them off. "
        "Until they run, use `ccarchive snapshot --all`.",
    )
