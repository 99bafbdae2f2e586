"""Sending what the remote lacks, and taking off it what has been forgotten."""

from __future__ import annotations

from dataclasses import dataclass, field

from ccarchive.base.errors import DamagedError
from ccarchive.sessions import forgotten
from ccarchive.store import branches, reach
from ccarchive.store.branches import DAMAGED, FORGOTTEN
from ccarchive.store.objects import Object
from ccarchive.store.remote import bundles
from ccarchive.store.repository import Repository
from ccarchive.sync.keys import Key
from ccarchive.sync.remote import Contents, Remote

PARCEL_BYTES = 16 * 1024 * 1024
PUSH_BYTES = 256 * 1024 * 1024  # hosts limit a push, and an interrupted one starts again


@dataclass
class Sent:
    branches: int = 0
    size: int = 0
    purged: bool = False
    skipped: list[str] = field(default_factory=list)


class Sender:
    def __init__(self, repository: Repository, remote: Remote, key: Key, sent: Sent) -> None:
        self.repository, self.remote, self.key, self.sent = repository, remote, key, sent
        self.items: list[Object] = []
        self.refs: dict[str, str] = {}
        self.waiting = self.unpushed = 0

    def run(self, has_gaps: bool, purge: bool) -> None:
        """Without gaps, the remote has everything under each object that it has."""
        dropped = self._drop_forgotten() if purge else []
        whole = not (has_gaps or dropped)
        announced, held = self.remote.refs(), self.remote.objects()
        seen = set(held) if whole else set()
        for branch in self.repository.all_branches():
            try:
                tip = self.repository.tip(branch) if branch.kind != DAMAGED else None
                if tip is None or (whole and announced.get(branch.ref) == tip):
                    continue
                needed = self._unsent(tip, seen, held)
            except DamagedError:
                if dropped:
                    raise
                self.sent.skipped.append(branch.key)
                continue
            for oid in needed:
                self._add(self.repository.objects.get(oid, Object))
            if announced.get(branch.ref) != tip:
                self.refs[branch.ref] = tip
            if whole and self.unpushed >= PUSH_BYTES:
                self._push([])
        if self.items or self.refs or self.unpushed or dropped or self.remote.tip is None:
            self._push(dropped)

    def _unsent(self, tip: str, seen: set[str], held: set[str]) -> list[str]:
        needed = []
        visited: set[str] = set()
        for oid, item in reach.walk(self.repository, tip, visited, skip=seen):
            if oid not in held:
                if item is None:
                    self.repository.objects.get(oid, Object)  # damage must not be spread
                needed.append(oid)
        seen |= visited
        return needed

    def _drop_forgotten(self) -> list[str]:
        """Every parcel with a byte that nothing here needs any more. The rest is sent again."""
        remote, repository = self.remote, self.repository
        keys = {branch.key for branch in branches.of_kind(repository.root, FORGOTTEN)}
        condemned = {tree for key in keys for tree in forgotten.condemned(repository, key)}
        if not condemned or condemned.isdisjoint(remote.objects()):
            return []
        needed = reach.mark(repository, set())
        dropped = {
            number: blob
            for number, blob in remote.parcels.items()
            if not needed.issuperset(
                [*remote.known[blob].objects, *remote.known[blob].refs.values()]
            )
        }
        remote.parcels = {n: blob for n, blob in remote.parcels.items() if n not in dropped}
        return list(dropped.values())

    def _add(self, item: Object) -> None:
        if self.waiting + item.raw_length() > PARCEL_BYTES:
            self._seal({})
        self.items.append(item)
        self.waiting += item.raw_length()

    def _seal(self, refs: dict[str, str]) -> None:
        contents = Contents(refs, [item.id.decode() for item in self.items])
        self.unpushed += self.remote.add(self.key, bundles.write(refs, self.items), contents)
        self.items, self.waiting = [], 0

    def _push(self, dropped: list[str]) -> None:
        if self.items or self.refs:
            self._seal(self.refs)
        self.remote.push(self.key, dropped)
        self.sent.branches += len(self.refs)
        self.sent.size += self.unpushed
        self.sent.purged |= bool(dropped)
        self.refs, self.unpushed = {}, 0
