"""Getting ahead of Claude Code's cleanup, which can begin seconds after it starts."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.base.long_paths import reachable
from ccarchive.claude import folders, settings
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.sessions.sweeping import holding
from ccarchive.sessions.sweeping.swept import Swept

DAY = 86400
# How long before its deletion a file is held: when the import starts at once, and when it waits.
SOON, LATER = 3600, 7 * DAY


def deadline(launch: str, margin: int) -> float:
    """A file last changed before this time will be deleted within `margin` seconds."""
    return time.time() - settings.cleanup_days(launch) * DAY + margin


def hold(policy: Policy, client: str, limit: float) -> int:
    """Hold every covered session that has a file older than `limit`. Returns how many."""
    survey = folders.Survey(client)
    swept = Swept(policy)
    archived = swept.transcript_marks()
    shared = survey.shared_older_than(limit)
    at_risk = []
    for session, path in survey.transcripts:
        with suppress(OSError):
            status = os.stat(reachable(path))
            oldest = status.st_mtime
            mark = system.fingerprint(status)
            if swept.was_passed_over(path, mark):
                continue
            if oldest >= limit and mark not in archived:
                # Resuming a session renews its transcript, but not its other files.
                oldest = _oldest(survey, session, path, shared)
            if oldest < limit:
                at_risk.append((oldest, path))
    if not at_risk:
        return 0
    count = 0
    failure = None
    with holding.lock(policy.home):
        mirror = None
        for _, path in sorted(at_risk):
            try:
                if _is_wanted(policy, path):
                    mirror = mirror or holding.mirror_for(policy.home, client, path)
                    _keep(mirror, path, shared)
                    count += 1
            except FileNotFoundError:
                continue
            except OSError as error:  # the others can still be saved
                failure = error
    if failure:
        raise failure
    return count


def let_go_of_excluded(home: Home) -> None:
    policy = Policy(home)
    gone = []
    for held in holding.listed(home):
        with suppress(OSError):
            place = policy.places.of_transcript(held.source, held=held.twin)
            if policy.verdict(place).keeps_out:
                gone.append(held.session)
    holding.release(home, gone)


def let_go_of_uncovered(home: Home) -> int:
    """After an uninstall. Last copies stay; returns how many there are."""
    policy = Policy(home)
    gone, last_copies = [], 0
    for held in holding.listed(home):
        with suppress(OSError, BadInputError):
            place = policy.places.of_transcript(held.source, held=held.twin)
            if policy.verdict(place) is Verdict.COVERED:
                continue
            if os.path.exists(held.source):
                gone.append(held.session)
            else:
                last_copies += 1
    holding.release(home, gone)
    return last_copies


def _oldest(survey: folders.Survey, session: str, path: str, shared: set[str]) -> float:
    times = [float("inf")]
    if shared and shared & folders.shared_names(path):
        times.append(0)
    if survey.has_side_files(session):
        times += [os.lstat(side).st_mtime for side in folders.side_files(path).values()]
    return min(times)


def _is_wanted(policy: Policy, path: str) -> bool:
    try:
        return policy.verdict(policy.places.of_transcript(path)) is Verdict.COVERED
    except BadInputError:
        return True  # archiving is paused; to hold is not yet to archive


def _keep(mirror: holding.Mirror, path: str, shared: set[str]) -> None:
    mirror.keep(path)
    names: set[str] = set()
    if shared:
        names = folders.shared_names(path)
    for side in folders.side_files(path, names).values():
        mirror.keep(side)
