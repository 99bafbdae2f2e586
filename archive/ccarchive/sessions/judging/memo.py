"""What the judge has worked out about one archived transcript, kept in the cache.

The values are nested named tuples, pickled: msgspec takes 10 ms to import against pickle's 2, which
neither `diff` nor the hook after a compaction can spare.
"""

from __future__ import annotations

import io
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from ccarchive.base import cache
from ccarchive.base.home import Home
from ccarchive.diff.judge import model
from ccarchive.sessions.threads import ArchivedThread, Thread

Value = TypeVar("Value")


class Memo:
    """Of a plain file nothing is kept: it may change, and `forget` would not know of it."""

    def __init__(self, home: Home, thread: Thread, kind: str) -> None:
        self.home, self.thread, self.kind = home, thread, kind
        self._new: list[cache.Row] = []

    def value(
        self, key: str, basis: str, shape: type[Value], compute: Callable[[], Value]
    ) -> Value:
        """A value that was kept on another `basis`, or by another judge, is replaced."""
        if not isinstance(self.thread, ArchivedThread):
            return compute()
        key = f"{self.thread.tip.branch.origin} {self.thread.file} {key}"
        checksum, _, body = self._stored.get(key, b"").partition(b"\n")
        if checksum == _checksum(basis, body):
            with suppress(pickle.UnpicklingError, TypeError):
                stored = _TuplesOnly(io.BytesIO(body)).load()
                if isinstance(stored, shape):
                    return stored
        value = compute()
        body = pickle.dumps(value)
        self._new.append(cache.Row(self.thread.session, key, _checksum(basis, body) + b"\n" + body))
        return value

    def save(self) -> None:
        if self._new and isinstance(self.thread, ArchivedThread):
            tip = self.thread.tip
            objects = tip.repository.objects
            cache.write(self.home, self.kind, self._new, lambda: objects.is_sound(tip.id))
        self._new = []

    @cached_property
    def _stored(self) -> dict[str, bytes]:
        return {row.key: row.value for row in cache.read(self.home, self.kind, self.thread.session)}


def _checksum(basis: str, body: bytes) -> bytes:
    return f"{model.version()} {basis} {zlib.crc32(body)}".encode()


class _TuplesOnly(pickle.Unpickler):
    """Whatever the cache holds, reading it runs no code but that of our named tuples."""

    def find_class(self, module: str, name: str) -> type:
        found = getattr(sys.modules.get(module), name, None)
        if module.startswith("ccarchive.") and isinstance(found, type) and issubclass(found, tuple):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a named tuple of ccarchive")
