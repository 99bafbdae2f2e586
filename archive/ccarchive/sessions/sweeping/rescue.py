"""Getting ahead of Claude Code's cleanup, which can begin seconds after it starts."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.claude import folders
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.sessions.sweeping import holding
from ccarchive.sessions.sweeping.risk import Risk


def hold(policy: Policy, risk: Risk) -> int:
    """Hold every covered session that has a file at risk. Returns how many."""
    with holding.lock(policy.home):
        rescue = _Rescue(policy, risk)
        # Finding a session's plans means reading all of it, so whatever is quick comes first.
        rescue.each(risk.old, rescue.hold_own_files)
        if risk.shared:
            rescue.each(risk.old + risk.maybe, rescue.hold_shared_files)
    if rescue.failure:
        raise rescue.failure
    return len(rescue.held)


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


class _Rescue:
    def __init__(self, policy: Policy, risk: Risk) -> None:
        self._policy, self._risk = policy, risk
        self._mirror: holding.Mirror | None = None
        self.held: set[str] = set()
        self.failure: OSError | None = None

    def each(self, transcripts: list[str], step: Callable[[str], None]) -> None:
        for path in transcripts:
            try:
                if path in self.held or self._is_wanted(path):
                    step(path)
            except FileNotFoundError:
                continue
            except OSError as error:  # the others can still be saved
                self.failure = error

    def hold_own_files(self, path: str) -> None:
        self._keep(path, set())

    def hold_shared_files(self, path: str) -> None:
        readable = path
        if self._mirror:
            readable = folders.readable(path, self._mirror.twin_of(path))
        names = folders.shared_names(readable)
        if names & self._risk.shared:
            self._keep(path, names)

    def _keep(self, path: str, shared: set[str]) -> None:
        if self._mirror is None:
            self._mirror = holding.mirror_for(self._policy.home, self._risk.client, path)
        for file in [path, *folders.side_files(path, shared).values()]:
            self._mirror.keep(file)
        self.held.add(path)

    def _is_wanted(self, path: str) -> bool:
        policy = self._policy
        try:
            return policy.verdict(policy.places.of_transcript(path)) is Verdict.COVERED
        except BadInputError:
            return True  # archiving is paused; to hold is not yet to archive
