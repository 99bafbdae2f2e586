"""One sync: fetch, take in the rules and then the rest, obey what was deleted, and push."""

from __future__ import annotations

import random
import time
from collections.abc import Callable

from ccarchive.base.errors import explain
from ccarchive.base.home import Home
from ccarchive.sessions.rules import erased
from ccarchive.store.remote.address import shown
from ccarchive.store.remote.transport import ForcedPushError, RefusedError
from ccarchive.store.repository import Repository
from ccarchive.sync import aftermath, connection, digests, exclusions, keys, purge, status
from ccarchive.sync.kinds import CONTENT, RULES
from ccarchive.sync.receive import Receiver
from ccarchive.sync.remote import Remote
from ccarchive.sync.report import Report
from ccarchive.sync.send import Sender
from ccarchive.upkeep import forget, interrupted

_ATTEMPTS = 12


def sync(
    home: Home,
    catch_up: Callable[[], object],
    url: str | None = None,
    key_file: str | None = None,
    tell: Callable[[str], None] = lambda _: None,
    unattended: bool = False,
) -> Report:
    """`catch_up` archives what the live transcripts have gained."""
    keys.require_cipher()
    repository, report = Repository(home), Report()
    with home.lock("sync"):
        connection.set_up(repository, url, key_file, tell)
        try:
            with connection.opened(repository, unattended) as remote, home.lock(interrupted.LOCK):
                repository.create()
                _Exchange(repository, remote, catch_up, report).run()
        except Exception as error:
            status.record(home, explain(error), report.remarks())
            raise
        status.record(home, report.failure(), report.remarks())
    return report


class _Exchange:
    def __init__(
        self, repository: Repository, remote: Remote, catch_up: Callable[[], object], report: Report
    ) -> None:
        self.repository, self.home, self.remote = repository, repository.home, remote
        self.catch_up, self.report, self.progress = catch_up, report, remote.progress

    def run(self) -> None:
        # Catching up first is safe only if no other machine can have changed the rules.
        is_current = self.progress.settled[:2] == [self.remote.tip, digests.rules(self.home)]
        if is_current:
            self.catch_up()
            if self.progress.settled[2] == digests.content(self.home):
                return
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._attempt(has_caught_up=is_current and attempt == 1)
                return
            except RefusedError:
                # Try again while it is only other machines that get in first.
                tip = self.remote.tip
                time.sleep(random.uniform(0.05, 0.15) * attempt)
                self.remote.fetch()
                if self.remote.tip == tip or attempt == _ATTEMPTS:
                    raise
            finally:
                self.remote.tidy()

    def _attempt(self, has_caught_up: bool) -> None:
        self.progress.settled = []
        receiver = Receiver(self.repository, self.remote)
        unerased = self._take_rules(receiver)
        receiver.take(CONTENT)
        self.report.received += len(receiver.moved)
        self.report.declined |= receiver.declined
        # Not earlier, or it would archive afresh what another machine has forgotten or excluded.
        # Not later, or a session that has gone on would lose its branch first.
        if receiver.moved or not has_caught_up:
            self.catch_up()
        outcome = forget.enforce(self.repository)
        exclusions.merge(self.repository, self.report)  # the catch-up has found more git remotes
        aftermath.note(self.repository, self.remote, self.report, receiver.moved, outcome)
        content = digests.content(self.home)  # what a hook adds from now on is not settled
        self.report.damaged = receiver.damaged | outcome.damaged | set(unerased)
        self._send_and_purge()
        if not self.report.damaged:
            self.progress.settled = [self.remote.tip, digests.rules(self.home), content]

    def _take_rules(self, receiver: Receiver) -> list[str]:
        """Returns the sessions in which damage has hindered an erasure."""
        known = erased.ids(self.repository)
        receiver.take(RULES)
        erasures = erased.ids(self.repository)
        unerased = []
        if erasures:
            from ccarchive.upkeep import erasing  # late: it would slow every sync by a twentieth

            unerased = erasing.enforce(self.repository)
            self.report.erased += len(erasures - known)
        if not digests.content(self.home):
            forget.enforce(self.repository)  # a new machine has nothing to search yet
        exclusions.merge(self.repository, self.report)
        rules = digests.rules(self.home)
        if self.progress.declined_for != rules:
            self.progress.declined_for, self.progress.declined = rules, {}
        return unerased

    def _send_and_purge(self) -> None:
        """In this order, so that no machine sees a gap before it has heard the reason."""
        remote, report, deletions = self.remote, self.report, digests.deletions(self.home)
        if deletions and purge.outdated(remote, report.damaged):
            self.progress.purged_for = ""
        Sender(self.repository, remote, report).run()
        if deletions and self.progress.purged_for != deletions:
            report.size += purge.purge(remote, purge.outdated(remote, report.damaged))
            self.progress.purged_for = deletions
        try:
            report.purged |= remote.cleanse_history()
        except RefusedError as error:
            raise ForcedPushError(shown(remote.url), error.reason) from error
