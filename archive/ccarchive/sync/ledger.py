"""What each parcel on the remote holds, and how far the last sync came.

It holds ids only, and lives in a database so that memory does not grow with the archive.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

from ccarchive.base import system
from ccarchive.store.branches import Branch
from ccarchive.store.remote.mirror import Parcels

_SCHEMA = """
BEGIN;
CREATE TABLE IF NOT EXISTS parcels (number INTEGER PRIMARY KEY, blob);
CREATE TABLE IF NOT EXISTS refs (number, ref, tip, PRIMARY KEY (number, ref)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS objects (oid, number, identity, PRIMARY KEY (oid, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, value);
COMMIT;
"""


@dataclass
class Progress:
    tip: str | None = None  # of the remote's branch, as far as the mirror has it
    tidied: float = 0  # when the mirror was last cleared of parcels
    has_gaps: bool = False  # a parcel has gone, so a branch there may lack objects
    # That tip, and digests of the archive's rules and content, when nothing was left to do.
    settled: list[str | None] = field(default_factory=list)
    purged_for: str = ""  # the deletions that the remote has been cleared of
    unpruned: list[str] = field(default_factory=list)  # parcels that are leaving its history
    declined_for: str = ""  # the rules under which these lines were not taken
    declined: dict[str, str] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)  # refs that exclusions keep here


class Ledger:
    """Nothing lasts until `commit`, so that a parcel counts only once it has been pushed."""

    def __init__(self, folder: str) -> None:
        self._database = sqlite3.connect(path_in(folder))
        try:
            self._database.executescript(_SCHEMA)
            self.progress = Progress()
            for (value,) in self._database.execute("SELECT value FROM progress"):
                self.progress = Progress(**json.loads(value))
        except BaseException:
            self.close()
            raise

    def parcels(self) -> Parcels:
        return dict(self._database.execute("SELECT number, blob FROM parcels ORDER BY number"))

    def tips(self) -> dict[Branch, str]:
        """A later parcel overrides an earlier one."""
        found = {}
        latest = dict(self._database.execute("SELECT ref, tip FROM refs ORDER BY number"))
        for ref, tip in latest.items():
            branch = Branch.from_ref(ref)
            if branch:
                found[branch] = tip
        return found

    def refs_in(self, number: int) -> dict[str, str]:
        return dict(self._database.execute("SELECT ref, tip FROM refs WHERE number = ?", [number]))

    def parcel_with(self, oid: str) -> int | None:
        select = "SELECT max(number) FROM objects WHERE oid = ?"
        number: int | None = self._database.execute(select, [bytes.fromhex(oid)]).fetchone()[0]
        return number

    def identity(self, commit: str) -> str | None:
        select = "SELECT max(identity) FROM objects WHERE oid = ?"
        found: str | None = self._database.execute(select, [bytes.fromhex(commit)]).fetchone()[0]
        return found

    def add(
        self, number: int, blob: str, refs: Mapping[str, str], objects: Mapping[str, str | None]
    ) -> None:
        """`objects` gives the identity of each commit, and None for all else."""
        self._database.execute("INSERT INTO parcels VALUES (?, ?)", (number, blob))
        self._database.executemany(
            "INSERT INTO refs VALUES (?, ?, ?)", [(number, ref, tip) for ref, tip in refs.items()]
        )
        self._database.executemany(
            "INSERT INTO objects VALUES (?, ?, ?)",
            [(bytes.fromhex(oid), number, identity) for oid, identity in objects.items()],
        )

    def remove(self, number: int) -> None:
        for table in ("parcels", "refs", "objects"):
            self._database.execute(f"DELETE FROM {table} WHERE number = ?", [number])

    def set_wanted(self, oids: Iterable[str]) -> None:
        """Say which objects are to stay on the remote, for the two methods below."""
        self._database.execute("DROP TABLE IF EXISTS temp.wanted")
        self._database.execute("CREATE TEMP TABLE wanted (oid PRIMARY KEY) WITHOUT ROWID")
        rows = ([bytes.fromhex(oid)] for oid in oids)
        self._database.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", rows)

    def with_unwanted(self) -> list[int]:
        """The parcels that hold, or name, an object that is not to stay. Newest first."""
        select = "SELECT DISTINCT number FROM objects WHERE oid NOT IN wanted"
        numbers = {number for (number,) in self._database.execute(select)}
        for number, tip in self._database.execute("SELECT number, tip FROM refs").fetchall():
            if not self.is_wanted(tip):
                numbers.add(number)
        return sorted(numbers, reverse=True)

    def is_wanted(self, oid: str) -> bool:
        select = "SELECT 1 FROM wanted WHERE oid = ?"
        return bool(self._database.execute(select, [bytes.fromhex(oid)]).fetchone())

    def wanted_in(self, number: int) -> list[str]:
        select = "SELECT oid FROM objects WHERE number = ? AND oid IN wanted"
        return [oid.hex() for (oid,) in self._database.execute(select, [number])]

    def commit(self) -> None:
        value = json.dumps(asdict(self.progress))
        self._database.execute("INSERT OR REPLACE INTO progress VALUES (1, ?)", [value])
        self._database.commit()

    def rollback(self) -> None:
        self._database.rollback()

    def close(self) -> None:
        self._database.close()


def path_in(folder: str) -> str:
    return os.path.join(folder, "ledger.sqlite")


def discard(folder: str) -> None:
    for ending in ("-journal", ""):
        system.remove(path_in(folder) + ending)
