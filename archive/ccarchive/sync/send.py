"""Sending what the remote lacks, in parcels and pushes of a bounded size."""

from __future__ import annotations

from ccarchive.base.errors import DamagedError
from ccarchive.sessions.rules.policy import Policy
from ccarchive.store import reach
from ccarchive.store.branches import ERASED, POLICY, SESSIONS, Branch
from ccarchive.store.model import RawObject
from ccarchive.store.repository import Repository
from ccarchive.sync import exclusions, status
from ccarchive.sync.kinds import CONTENT
from ccarchive.sync.remote import Remote
from ccarchive.sync.report import Report

PARCEL_BYTES = 4 * 1024 * 1024
PUSH_BYTES = 256 * 1024 * 1024  # hosts limit a push, and an interrupted one starts again
# Version 0.1 would ignore erasures and exclusions. This format makes it ask for an upgrade.
_FORMAT_WITH_RULES = 2


class Sender:
    def __init__(self, repository: Repository, remote: Remote, report: Report) -> None:
        self.repository, self.remote, self.report = repository, remote, report
        self._items: dict[str, RawObject] = {}
        self._refs: dict[str, str] = {}
        self._waiting_bytes = self._unpushed_bytes = self._unpushed_refs = 0

    def run(self) -> None:
        progress, announced = self.remote.progress, self.remote.ledger.tips()
        policy = Policy(self.repository.home)
        withheld, damaged = [], self.report.damaged
        for branch, tip in status.local_tips(self.repository.home).items():
            complete = announced.get(branch)  # the remote has all that lies under this commit
            if progress.has_gaps:
                complete = None
            if not tip:
                damaged.add(branch.key)
                continue
            if tip == complete or (branch.key in damaged and branch.kind in CONTENT):
                continue
            try:
                if exclusions.keeps_out(policy, self.remote.view, branch, tip):
                    if tip != announced.get(branch):
                        withheld.append(branch)
                    continue
                self._add_objects(tip, complete)
            except DamagedError:
                damaged.add(branch.key)
                continue
            if tip != announced.get(branch):
                self._announce(branch, tip)
        self._seal()
        if self._unpushed_bytes or self.remote.tip is None:
            self._push()
        self._note_withheld(withheld)
        progress.has_gaps = progress.has_gaps and bool(damaged)

    def _add_objects(self, tip: str, complete: str | None) -> None:
        view = self.remote.view
        for oid, item in reach.walk(view, tip, {complete or ""}):
            if oid in self._items or self.remote.ledger.parcel_with(oid) is not None:
                continue
            item = item or view.objects.read(oid)
            if self._waiting_bytes + len(item.data) > PARCEL_BYTES:
                self._seal()
            if self._unpushed_bytes >= PUSH_BYTES:
                self._push()
            self._items[oid] = item
            self._waiting_bytes += len(item.data)

    def _announce(self, branch: Branch, tip: str) -> None:
        self._refs[branch.ref] = tip
        if branch.kind in (ERASED, POLICY):
            self.remote.format = _FORMAT_WITH_RULES

    def _seal(self) -> None:
        if self._items or self._refs:
            self._unpushed_bytes += self.remote.add(self._refs, list(self._items.values()))
            self._unpushed_refs += len(self._refs)
            self._items, self._refs, self._waiting_bytes = {}, {}, 0

    def _push(self) -> None:
        self.remote.push()
        self.report.sent += self._unpushed_refs
        self.report.size += self._unpushed_bytes
        self._unpushed_bytes = self._unpushed_refs = 0

    def _note_withheld(self, withheld: list[Branch]) -> None:
        """Each is mentioned once."""
        told = set(self.remote.progress.withheld)
        for branch in withheld:
            if branch.kind == SESSIONS and branch.ref not in told:
                self.report.withheld.add(branch.key)
        self.remote.progress.withheld = [branch.ref for branch in withheld]
