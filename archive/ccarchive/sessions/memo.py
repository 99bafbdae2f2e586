"""What the judge has worked out about one archived transcript, kept in the cache."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import msgspec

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
        heading = f"{model.version()} {basis}\n".encode()
        stored = self._stored.get(key, b"")
        if stored.startswith(heading):
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.json.decode(stored[len(heading) :], type=shape)
        value = compute()
        self._new.append(cache.Row(self.thread.session, key, heading + msgspec.json.encode(value)))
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
