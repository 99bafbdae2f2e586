"""What a sync has done about forgotten sessions, and what still holds their text."""

from __future__ import annotations

from collections.abc import Collection

from ccarchive.sessions import catalog, copies
from ccarchive.sessions.rules import forgotten
from ccarchive.store import branches
from ccarchive.store.branches import FORGOTTEN, SESSIONS
from ccarchive.store.repository import Repository
from ccarchive.sync.lines import Move
from ccarchive.sync.remote import Remote
from ccarchive.sync.report import Report
from ccarchive.upkeep.forget import Outcome


def note(
    repository: Repository,
    remote: Remote,
    report: Report,
    received: Collection[Move],
    outcome: Outcome,
) -> None:
    """A session is named when its order arrives, or when it does itself."""
    keys = {branch.key for branch in branches.of_kind(repository.root, FORGOTTEN)}
    if not keys:
        return
    ordered = {move.branch.key for move in received if move.branch.kind == FORGOTTEN}
    moved = {move.branch.key for move in received if move.branch.kind == SESSIONS}
    new = set(branches.of_kind(repository.root, SESSIONS)) - remote.ledger.tips().keys()
    new.update(move.branch for move in received if move.old is None)
    appeared = {branch.key for branch in new if branch.kind == SESSIONS}
    for key in keys & (ordered | moved | appeared):
        record = forgotten.load(repository, key)
        if not record.standing:
            continue
        if not branches.with_key(repository.root, SESSIONS, key):
            if key in outcome.shortened and not key.startswith("project."):
                report.forgotten.add(key)
        elif not record.is_for_age:
            report.outlived.add(key)
        elif key in ordered | appeared:
            report.gone_on.add(key)
    if ordered or appeared:
        for copy, original in _copies(repository, keys).items():
            if original in ordered or copy in appeared:
                report.copies[copy] = original


def _copies(repository: Repository, keys: set[str]) -> dict[str, str]:
    marks = {}
    for key in keys:
        standing = forgotten.load(repository, key).standing
        if standing:
            marks[key] = [mark for order in standing for mark in order.marks]
    return copies.of(marks, catalog.load(repository.home))
