"""Capturing a session: asking the policy, taking the lock, and moving its branch."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ccarchive.base import system
from ccarchive.base.config import Config
from ccarchive.base.errors import DamagedError
from ccarchive.claude import folders
from ccarchive.sessions.capturing.recording import Recording
from ccarchive.sessions.capturing.request import SWEEP, Outcome, Request, Subject
from ccarchive.sessions.rules import erased, forgotten
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.store import snapshots
from ccarchive.store.branches import SESSIONS, Branch
from ccarchive.store.repository import Repository

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser

__all__ = ["SWEEP", "Outcome", "Request", "admitted", "capture", "record"]

# A hook's few objects are quickest loose. A first capture of much is quickest in a pack.
_MOST_LOOSE = 100


def capture(
    repository: Repository, config: Config, request: Request, policy: Policy | None = None
) -> Outcome:
    """One `policy` can serve many captures, and then looks at each folder only once."""
    subject = admitted(policy or Policy(repository.home, config), request)
    if isinstance(subject, Outcome):
        return subject
    with repository.writing(subject.session, request.patience):
        # Asked again under the lock: a `forget` may have come in between.
        if forgotten.is_forgotten(repository, subject.session, request.readable):
            if not request.by_name:
                return Outcome("forgotten")
            forgotten.lift(repository, subject.session)
        branch, eraser = repository.own(SESSIONS, subject.session), erased.eraser(repository)
        try:
            with repository.objects.packing(after=_MOST_LOOSE):
                outcome = record(repository, branch, repository.tip(branch), subject, eraser)
        except DamagedError:
            outcome = _record_despite_damage(repository, branch, subject, eraser)
        if outcome.snapshots and outcome.tip:
            repository.move(branch, outcome.tip)
        return outcome


def admitted(policy: Policy, request: Request) -> Subject | Outcome:
    """What is to be archived, or else why not."""
    session = request.session or _session_of(request.path)
    start = request.start or folders.beginning(request.readable)
    place = policy.places.of_transcript(request.path, start, request.launch, session, request.held)
    policy.remember(place)
    verdict = policy.verdict(place)
    if verdict is Verdict.EXCLUDED or (verdict is Verdict.FORGOTTEN and not request.by_name):
        return Outcome(verdict.value)
    return Subject(request, session, start, place.project)


def record(
    repository: Repository, branch: Branch, tip: str | None, subject: Subject, eraser: Eraser | None
) -> Outcome:
    """Write the snapshots that follow `tip`. No branch moves."""
    last = None
    if tip:
        last = next(snapshots.history(repository, branch, tip))
        if subject.request.audit and not last.is_whole():
            raise DamagedError(f"snapshot {tip[:8]} is not whole")
    return Recording(repository, branch, subject, eraser, last, tip).run()


def _record_despite_damage(
    repository: Repository, branch: Branch, subject: Subject, eraser: Eraser | None
) -> Outcome:
    """Damage must not stop new bytes being saved: mend the branch, and build on what is sound."""
    from ccarchive.sessions.capturing import mending  # late: 6 ms of every hook, for a rare event

    request = subject.request
    mending.make_writable(repository, branch, request.path, request.held)
    readable = snapshots.readable_history(repository, branch)
    last = next((snapshot for snapshot in readable if snapshot.is_whole()), None)
    return Recording(repository, branch, subject, eraser, last, repository.tip(branch)).run()


def _session_of(path: str) -> str:
    """As the file's name is spelt on disk. Where case is ignored, it can be typed otherwise."""
    folder, name = os.path.split(path)
    if not name.islower():
        names = [entry.name for entry in system.listing(folder or os.curdir)]
        if name not in names:
            name = next((found for found in names if found.lower() == name.lower()), name)
    return folders.session_of(name)
