"""How sync stands, told without reaching the remote."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.home import Home
from ccarchive.store import branches
from ccarchive.store.branches import Branch
from ccarchive.store.remote.address import shown
from ccarchive.sync import files, ledger
from ccarchive.sync.kinds import CONTENT, RULES
from ccarchive.sync.ledger import Ledger

_FILE = "sync/ccarchive-status"


class Status(NamedTuple):
    remote: str
    last: str  # the time of the last sync that succeeded, if any has
    failure: str  # why the last attempt failed, if it did
    unsent: list[str]  # sessions with snapshots, pins or handoffs that the remote lacks
    unsent_rules: bool  # it has not heard of a forget, an erasure or an exclusion


@dataclass
class _Notes:
    last: str = ""
    failure: str = ""
    remarks: list[str] = field(default_factory=list)  # that the user has not seen yet


def load(home: Home) -> Status | None:
    """None if sync is not set up."""
    url = files.url(home)
    if url is None:
        return None
    notes, unsent = _notes(home), _unsent(home)
    sessions = {branch.key for branch in unsent if branch.kind in CONTENT}
    has_rules = any(branch.kind in RULES for branch in unsent)
    return Status(shown(url), notes.last, notes.failure, sorted(sessions), has_rules)


def record(home: Home, failure: str, remarks: list[str]) -> None:
    notes = _notes(home)
    notes.failure = failure
    notes.remarks = list(dict.fromkeys(notes.remarks + remarks))
    if not failure:
        notes.last = times.stamp()
    with suppress(OSError):
        home.save(_FILE, asdict(notes))


def take_remarks(home: Home) -> list[str]:
    notes = _notes(home)
    remarks, notes.remarks = notes.remarks, []
    if remarks:
        home.save(_FILE, asdict(notes))
    return remarks


def local_tips(home: Home) -> dict[Branch, str]:
    """Of the branches that travel, rules first. That of a damaged ref is empty."""
    tips = {}
    for kind in (*RULES, *CONTENT):
        for name, tip in sorted(branches.stamps(home.repository, kind).items()):
            branch = Branch.from_ref(f"refs/heads/{name}")
            if branch:
                tips[branch] = tip
    return tips


def _unsent(home: Home) -> list[Branch]:
    sent: dict[Branch, str] = {}
    withheld: set[str] = set()
    if os.path.exists(ledger.path_in(files.mirror(home))):
        with (
            suppress(sqlite3.Error, ValueError, TypeError),
            closing(Ledger(files.mirror(home))) as known,
        ):
            sent, withheld = known.tips(), set(known.progress.withheld)
    changed = [branch for branch, tip in local_tips(home).items() if sent.get(branch) != tip]
    return [branch for branch in changed if branch.ref not in withheld]


def _notes(home: Home) -> _Notes:
    try:
        return _Notes(**home.load(_FILE))
    except TypeError:
        return _Notes()
