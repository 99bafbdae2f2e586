"""What earlier sweeps found, so that the next one need not open every transcript.

A note counts only while all that it was made from is the same: the session's files, and either
the commit that holds them or the rules that kept them out. So none can hide unarchived bytes.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress

from ccarchive.base import cache
from ccarchive.sessions.policy import Policy
from ccarchive.store import branches

_ARCHIVED, _PASSED_OVER = "swept", "passed-over"


class Swept:
    def __init__(self, policy: Policy, sessions: Iterable[str] | None = None) -> None:
        """With `sessions`, only the notes on those are read."""
        self._policy, self._home = policy, policy.home
        self._orders = self._forget_orders()
        if sessions is None:
            rows = cache.read(self._home, _ARCHIVED)
        else:
            rows = [row for name in sessions for row in cache.read(self._home, _ARCHIVED, name)]
        self._archived = {row.session: row.value for row in rows}
        self._new: list[cache.Row] = []
        self._rules = _digest(f"{policy.basis()} {sorted(self._orders.items())}")
        self._passed = self._read_passed()
        self._passed_before = dict(self._passed)

    def knows(self, session: str) -> bool:
        return session in self._archived

    def is_archived(self, session: str, mark: str | None, tip: str) -> bool:
        return mark is not None and self._archived.get(session) == f"{tip} {mark}".encode()

    def note_archived(self, session: str, mark: str | None, tip: str) -> None:
        if mark:
            self._new.append(cache.Row(session, "", f"{tip} {mark}".encode()))

    def was_passed_over(self, path: str, mark: str | None) -> bool:
        return bool(self._passed and mark) and self._passed.get(_digest(path)) == mark

    def note_passed_over(self, path: str, mark: str | None) -> None:
        """Under a hash: nothing may name a session that is excluded."""
        if mark:
            self._passed[_digest(path)] = mark

    def keep_only(self, paths: Iterable[str]) -> None:
        kept = set(map(_digest, paths))
        self._passed = {key: mark for key, mark in self._passed.items() if key in kept}

    def save(self) -> None:
        if self._new:
            cache.write(self._home, _ARCHIVED, self._new, self._nothing_was_forgotten)
            self._archived.update((row.session, row.value) for row in self._new)
            self._new = []
        if self._passed != self._passed_before and os.path.isdir(self._home.root):
            value = json.dumps({"rules": self._rules, "marks": self._passed}).encode()
            row = cache.Row("", "", value)
            cache.write(self._home, _PASSED_OVER, [row], self._nothing_was_forgotten)
            self._passed_before = dict(self._passed)

    def _read_passed(self) -> dict[str, str]:
        for row in cache.read(self._home, _PASSED_OVER):
            with suppress(ValueError, TypeError, KeyError):
                value = json.loads(row.value)
                if value["rules"] == self._rules:
                    return dict(value["marks"])
        return {}

    def _forget_orders(self) -> dict[str, str]:
        return branches.stamps(self._home.repository, branches.FORGOTTEN)

    def _nothing_was_forgotten(self) -> bool:
        return self._forget_orders() == self._orders


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:20]
