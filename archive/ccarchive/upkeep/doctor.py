"""Is everything that should be archived being archived?"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import humanize

from ccarchive.base import health, times
from ccarchive.base.errors import ArchiveError, DamagedError, explain
from ccarchive.base.home import Home
from ccarchive.base.state import SessionState
from ccarchive.base.text import count
from ccarchive.claude import folders
from ccarchive.sessions import policy, rescue
from ccarchive.sessions.due import Due
from ccarchive.sessions.policy import Policy, Verdict
from ccarchive.sessions.sweep import Sweep
from ccarchive.store import branches, snapshots
from ccarchive.store.repository import Repository
from ccarchive.upkeep import hook_checks, pack
from ccarchive.upkeep.findings import NOTE, OK, PROBLEM, Remark

_IMPORT = "Run `ccarchive snapshot --all`."
_MOST_FAILURES = 5


class Finding(NamedTuple):
    level: str
    topic: str
    text: str


def examine(home: Home, folder: str) -> list[Finding]:
    findings = []
    checks = {"hooks": hook_checks.examine, "activity": _activity, "archive": _archive}
    for topic, check in checks.items():
        try:
            for level, text in check(home, folder):
                findings.append(Finding(level, topic, text))
        except (ArchiveError, OSError) as error:
            findings.append(Finding(PROBLEM, topic, explain(error)))
    return list({finding.text: finding for finding in findings}.values())


def _activity(home: Home, folder: str) -> Iterator[Remark]:
    success = health.last_success(home)
    if success:
        yield OK, f"Last success {times.friendly(success.time)}"
    else:
        yield NOTE, "No hook has archived anything yet"
    yield from _errors(home, success)
    miss = health.last_miss(home)
    if miss:
        yield NOTE, f"Last miss {times.friendly(miss.time)}: {miss.reason}"


def _errors(home: Home, success: health.Event | None) -> Iterator[Remark]:
    """Another session's success does not mend a failure, while there is a transcript to save."""
    last = health.last_error(home)
    if last is None:
        yield OK, "No errors"
        return
    unmended = [e for e in health.failing(home).values() if folders.locate(e.session)]
    for error in unmended[-_MOST_FAILURES:]:
        when = times.friendly(error.time)
        yield PROBLEM, f"Session {error.session} failed {when}, in {error.event}: {error.reason}"
    if last in unmended:
        return
    level = PROBLEM
    was_mended = last.session and last.session not in health.failing(home)
    if was_mended or (success and success.time >= last.time):
        level = NOTE
    yield level, f"Last error {times.friendly(last.time)}, in {last.event}: {last.reason}"


def _archive(home: Home, folder: str) -> Iterator[Remark]:
    sweep = Sweep(home, also=policy.here("all"), thorough=True)
    if os.path.isdir(home.root):
        health.probe(home)
    yield OK, f"{_amount(home, sweep)} in {home.root}"
    if sweep.policy.problem:
        yield PROBLEM, sweep.policy.problem
    for entry in sweep.entries:
        if entry.damage:
            yield PROBLEM, f"Session {entry.session}: {entry.damage}. Run `ccarchive verify`."
    for branch in branches.of_kind(home.repository, branches.DAMAGED):
        yield (
            PROBLEM,
            f"Session {branch.key} has damaged history set aside. Run `ccarchive verify`.",
        )
    if not sweep.policy.config.exclusions_unsure:
        yield from _waiting(home, sweep.due(), folder)


def _amount(home: Home, sweep: Sweep) -> str:
    sessions = {entry.session: entry for entry in sweep.entries}
    if not sessions:
        return "Nothing is archived yet"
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
    for item in unreadable[:_MOST_FAILURES]:
        yield PROBLEM, f"{item.path} cannot be read, so it is not archived. Check its permissions."
    if new:
        yield NOTE, f"{count(len(new), 'session')} not yet archived. {_IMPORT}"
    if behind:
        yield NOTE, f"{count(len(behind), 'session')} with records not yet archived. {_IMPORT}"
    if not (unreadable or new or behind):
        yield OK, "No session is waiting to be archived"
    agreed = Policy(home)
    covered = [d for d in new if d.place and agreed.verdict(d.place) is Verdict.COVERED]
    limit = rescue.deadline(folder, rescue.SOON)
    at_risk = [item for item in covered + behind if item.modified < limit and not item.held]
    if at_risk:
        amount = count(len(at_risk), "session")
        yield (
            PROBLEM,
            f"Claude Code's next cleanup will delete unarchived parts of {amount}. {_IMPORT}",
        )
    yield from _without_hooks(home, covered, folder)


def _lags(repository: Repository, item: Due) -> bool:
    with suppress(DamagedError):
        last = snapshots.latest(repository, repository.own(branches.SESSIONS, item.session))
        return last is None or last.manifest["transcript"]["bytes"] != item.size
    return False  # reported as damage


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
