"""Capturing many sessions: straight into packs, on every core, with no session's lock held.

A batch is written first, and then all its branches move at once. The few whose branch a hook has
taken meanwhile, and any that meet damage, are captured again in the ordinary way.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ccarchive.base.errors import DamagedError, explain
from ccarchive.base.home import Home
from ccarchive.base.text import file_name
from ccarchive.sessions.capturing import capture
from ccarchive.sessions.capturing.request import Outcome, Request, Subject
from ccarchive.sessions.rules import erased
from ccarchive.sessions.rules.policy import Policy
from ccarchive.store import branches
from ccarchive.store.branches import SESSIONS, Branch
from ccarchive.store.repository import Repository

_FEW = 12
_BATCH_SESSIONS = 300
_SHORTEST_BATCH = 100  # fewer are done sooner than another process starts
_WORKERS = 4  # at most
_BATCH_BYTES = 48 * 1024 * 1024


class Failure(NamedTuple):
    reason: str
    missing: bool = False  # the transcript is gone


Result = Outcome | Failure


def capture_all(home: Home, requests: Sequence[Request]) -> Iterator[tuple[Request, Result]]:
    """Roughly in the order given. A result is given out once it is durable."""
    if not requests:
        return
    batches = list(_batches(requests))
    if len(batches) <= 1 and len(requests) <= _FEW:
        repository, policy = Repository(home), Policy(home)
        for request in requests:
            yield request, _capture_one(repository, policy, request)
        return
    from ccarchive.base.workers import Workers  # late: 8 ms, and most sweeps find little to do

    with Workers(worthwhile=len(batches) > 1) as workers:
        for batch, results in workers.map(partial(_capture_batch, home), batches):
            yield from zip(batch, results, strict=True)


def _batches(requests: Sequence[Request]) -> Iterator[list[Request]]:
    """Of about equal length, and so many that no core stands idle at the end."""
    rounds = math.ceil(len(requests) / (_WORKERS * _BATCH_SESSIONS))
    length = max(math.ceil(len(requests) / (_WORKERS * rounds)), _SHORTEST_BATCH)
    batch: list[Request] = []
    size = 0
    for request in requests:
        batch.append(request)
        with suppress(OSError):
            size += os.path.getsize(request.readable)
        if len(batch) >= length or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _capture_batch(home: Home, batch: list[Request]) -> list[Result]:
    """The policy is read afresh for each, so an `exclude` made during an import holds at once."""
    repository = Repository(home)
    results: dict[int, Result] = {}
    # What fails here fails again in an ordinary capture, which reports it for its own session.
    with suppress(Exception), repository.shared():
        results = _write_together(repository, Policy(home), batch)
    policy = None
    for number, request in enumerate(batch):
        if number not in results:
            policy = policy or Policy(home)
            results[number] = _capture_one(repository, policy, request)
    return [results[number] for number in range(len(batch))]


def _write_together(
    repository: Repository, policy: Policy, batch: list[Request]
) -> dict[int, Result]:
    """The results by their place in the batch, less those that need an ordinary capture."""
    repository.create()
    origin, eraser = repository.origin, erased.eraser(repository)
    tips = branches.stamps(repository.root, SESSIONS)
    own_folder = f"{SESSIONS}/{origin}/"
    elsewhere = {name.rpartition("/")[2] for name in tips if not name.startswith(own_folder)}
    results: dict[int, Result] = {}
    moves: dict[Branch, tuple[str | None, str | None]] = {}
    numbers: dict[Branch, int] = {}
    subjects: dict[int, Subject] = {}
    for number, request in enumerate(batch):
        with suppress(Exception):
            admitted = capture.admitted(policy, request)
            if isinstance(admitted, Outcome):
                results[number] = admitted
            elif not request.by_name:
                only_here = file_name(admitted.session) not in elsewhere
                subjects[number] = admitted._replace(only_here=only_here)
    # Any other error ends the batch: a write that failed may have cost others their objects.
    with repository.objects.packing():
        for number, subject in subjects.items():
            branch = Branch(SESSIONS, origin, subject.session)
            tip = tips.get(branch.name)
            if branch in moves or tip == "":
                continue
            with suppress(DamagedError):
                outcome = results[number] = capture.record(repository, branch, tip, subject, eraser)
                if outcome.snapshots:
                    moves[branch], numbers[branch] = (tip, outcome.tip), number
    for branch in repository.move_all(moves):
        del results[numbers[branch]]
    return results


def _capture_one(repository: Repository, policy: Policy, request: Request) -> Result:
    try:
        return capture.capture(repository, policy.config, request, policy)
    except Exception as error:  # one session must not keep the others out
        return Failure(explain(error), missing=not os.path.exists(request.readable))
