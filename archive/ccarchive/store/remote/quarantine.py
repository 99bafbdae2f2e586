"""Objects from the remote that have not been accepted yet, seen together with the archive's own."""

from __future__ import annotations

import sqlite3
import tempfile
from collections.abc import Callable

from ccarchive.base.errors import DamagedError
from ccarchive.store.model import RawObject
from ccarchive.store.objects import Objects


class Quarantine(Objects):
    """They lie in a file without a name, which not even a kill leaves behind."""

    def __init__(self, folder: str, archive: Objects, bring: Callable[[str], None]) -> None:
        """`bring` is asked to write an object here when the archive has no sound copy of it."""
        super().__init__(folder)
        self._archive, self._bring = archive, bring
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._places = sqlite3.connect("")
        self._places.execute("CREATE TABLE places (oid PRIMARY KEY, kind, start, size)")

    def read(self, oid: str, kind: str | None = None) -> RawObject:
        found = self._staged(oid)
        if found is None:
            try:
                return self._archive.read(oid, kind)
            except DamagedError:
                self._bring(oid)
                found = self._staged(oid)
                if found is None:
                    raise
        if found.id != oid or kind not in (None, found.kind):
            raise DamagedError(f"object {oid} does not match its id")
        return found

    def write(self, item: RawObject) -> str:
        start = self._file.seek(0, 2)
        self._file.write(item.data)
        row = (item.id, item.kind, start, len(item.data))
        self._places.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?)", row)
        return item.id

    def admit(self, oid: str) -> None:
        """Give the archive an object, if it lies here."""
        found = self._staged(oid)
        if found:
            self._archive.write(found)

    def close(self) -> None:
        self._places.close()
        self._file.close()

    def _staged(self, oid: str) -> RawObject | None:
        select = "SELECT kind, start, size FROM places WHERE oid = ?"
        for kind, start, size in self._places.execute(select, [oid]):
            self._file.seek(start)
            return RawObject(kind, self._file.read(size))
        return None
