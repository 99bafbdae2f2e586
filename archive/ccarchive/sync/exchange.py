"""One sync: fetch, take in the rules and then the rest, obey what was deleted, and push."""

from __future__ import annotations

import hashlib
import random
import time
from collections.abc import Callable, Collection

from ccarchive.base import config
from ccarchive.base.errors import explain
from ccarchive.base.home import Home
from ccarchive.sessions import erased, forgotten
from ccarchive.store import branches
from ccarchive.store.branches import ERASED, FORGOTTEN, SESSIONS, Branch
from ccarchive.store.remote.address import shown
from ccarchive.store.remote.transport import ForcedPushError, RefusedError
from ccarchive.store.repository import Repository
from ccarchive.sync import aftermath, connection, exclusions, keys, purge, status
from ccarchive.sync.kinds import CONTENT, RULES
from ccarchive.sync.receive import Receiver
from ccarchive.sync.remote import Remote
from ccarchive.sync.report import Report
from ccarchive.sync.send import Sender
from ccarchive.upkeep import erasing, forget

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
            with connection.opened(repository, unattended) as remote, home.lock(forget.LOCK):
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
        if self._is_settled():
            return
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._attempt()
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

    def _is_settled(self) -> bool:
        """Catching up is safe only under rules that are up to date."""
        if not self.progress.settled.startswith(f"{self.remote.tip} {self._rules()}"):
            return False
        self.catch_up()
        return self.progress.settled == self._state(self._stamps(CONTENT))

    def _attempt(self) -> None:
        self.progress.settled = ""
        receiver = Receiver(self.repository, self.remote)
        unerased = self._take_rules(receiver)
        receiver.take(CONTENT)
        self.report.received += len(receiver.moved)
        self.report.declined.update(b.key for b in receiver.declined if b.kind == SESSIONS)
        # Not earlier, or it would archive afresh what another machine has forgotten or excluded.
        # Not later, or a session that has gone on would lose its branch first.
        self.catch_up()
        outcome = forget.enforce(self.repository)
        exclusions.merge(self.repository, self.report)  # the catch-up has found more git remotes
        stamps, tips = self._stamps(CONTENT), status.local_tips(self.home)
        sender = Sender(self.repository, self.remote, self.report)
        unfinished = [branch for branch in tips if branch.key in {*outcome.damaged, *unerased}]
        unsent = tips.keys() - self.remote.ledger.tips().keys()
        aftermath.note(self.repository, self.report, receiver.moved, unsent, outcome)
        sender.run(damaged={*receiver.damaged, *unfinished})
        damaged = {*receiver.damaged, *sender.damaged}
        self.report.damaged = {branch.key for branch in damaged}
        self._purge(damaged)
        if not damaged:
            self.progress.settled = self._state(stamps)

    def _take_rules(self, receiver: Receiver) -> list[str]:
        """Returns the sessions in which damage has hindered an erasure."""
        known = erased.ids(self.repository)
        receiver.take(RULES)
        unerased = erasing.enforce(self.repository)
        if not self._stamps(CONTENT):
            forget.enforce(self.repository)  # a new machine has nothing to search yet
        self.report.erased += len(erased.ids(self.repository) - known)
        exclusions.merge(self.repository, self.report)
        rules = self._rules()
        if self.progress.declined_for != rules:
            self.progress.declined_for, self.progress.declined = rules, {}
        return unerased

    def _purge(self, damaged: Collection[Branch]) -> None:
        deletions = self._deletions()
        if deletions:
            leaving = purge.outdated(self.remote, damaged)
            if leaving or self.progress.purged_for != deletions:
                self.progress.purged_for = ""
                purge.purge(self.remote, leaving)
                self.progress.purged_for = deletions
        try:
            self.report.purged |= self.remote.cleanse_history()
        except RefusedError as error:
            raise ForcedPushError(shown(self.remote.url), error.reason) from error

    def _deletions(self) -> str:
        """Changes with each forget and erasure; empty if there never was one."""
        stamps = self._stamps((FORGOTTEN, ERASED))
        if stamps:
            return _digest(stamps)
        return ""

    def _stamps(self, kinds: Collection[str]) -> list[tuple[str, str]]:
        found: dict[str, str] = {}
        for kind in kinds:
            found |= branches.stamps(self.repository.root, kind)
        return sorted(found.items())

    def _rules(self) -> str:
        """Changes with whatever decides what is archived, taken and sent."""
        settings = config.load(self.home)
        pending = sorted(forgotten.unfinished(self.home))
        return _digest(self._stamps(RULES), settings["exclude"], settings.problem, pending)

    def _state(self, content: list[tuple[str, str]]) -> str:
        return f"{self.remote.tip} {self._rules()} {_digest(content)}"


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
