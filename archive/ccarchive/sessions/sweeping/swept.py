"""What earlier sweeps found, so that the next one need not open every transcript.

A note counts only while all that it was made from is the same: the session's files, and either
the commit that holds them or the rules that kept them out. So none can hide unarchived bytes.
No note names a session, so all fit in one row of the cache, which is quick to read.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from ccarchive.base import cache, digests
from ccarchive.base.home import Home
from ccarchive.store import branches

_KIND = "sweep"


class Swept:
    """`basis` stands for the rules, as `Policy.basis` gives it."""

    def __init__(self, home: Home, basis: str = "") -> None:
        self._home = home
        orders = branches.stamps(home.repository, branches.FORGOTTEN)
        self._basis = repr([basis, sorted(orders.items())])
        self._archived: dict[str, str] = {}  # the mark of a session's files, by its commit
        self._passed_over: dict[str, str] = {}  # that of a transcript, by a hash of its path
        self._has_changed = False
        for row in cache.read(home, _KIND):
            with suppress(ValueError, TypeError, KeyError):
                notes = json.loads(row.value)
                self._archived = dict(notes["archived"])
                if basis and notes["passed_over"] and notes["rules"] == _digest(self._basis):
                    self._passed_over = dict(notes["passed_over"])

    def is_archived(self, tip: str, mark: str | None) -> bool:
        return mark is not None and self._archived.get(tip) == mark

    def note_archived(self, tip: str, mark: str | None) -> None:
        self._note(self._archived, tip, mark)

    def transcript_marks(self) -> set[str]:
        """Of the transcripts that a sweep has archived with their side files."""
        return {mark.partition(" ")[0] for mark in self._archived.values()}

    def was_passed_over(self, path: str, mark: str | None) -> bool:
        return bool(self._passed_over and mark) and self._passed_over.get(_digest(path)) == mark

    def note_passed_over(self, path: str, mark: str | None) -> None:
        self._note(self._passed_over, _digest(path), mark)

    def keep_only(self, tips: Iterable[str], passed_over: Iterable[str]) -> None:
        kept = {*tips, *map(_digest, passed_over)}
        for notes in (self._archived, self._passed_over):
            for key in notes.keys() - kept:
                del notes[key]
                self._has_changed = True

    def save(self) -> None:
        if self._has_changed and os.path.isdir(self._home.root):
            notes = {
                "rules": _digest(self._basis),
                "archived": self._archived,
                "passed_over": self._passed_over,
            }
            row = cache.Row("", "", json.dumps(notes).encode())
            cache.write(self._home, _KIND, [row], lambda: True)

    def _note(self, notes: dict[str, str], key: str, mark: str | None) -> None:
        if mark and notes.get(key) != mark:
            notes[key] = mark
            self._has_changed = True


def _digest(text: str) -> str:
    return digests.of_text(text, 20)
