"""Every transcript that a sweep could have to archive: live, or held since the cleanup."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from ccarchive.base import system
from ccarchive.base.home import Home
from ccarchive.claude import folders
from ccarchive.sessions.sweeping import holding


class Found(NamedTuple):
    session: str
    path: str
    client: str = ""
    survey: folders.Survey | None = None  # none for a file outside Claude Code's folder
    held: str = ""

    @property
    def readable(self) -> str:
        return folders.readable(self.path, self.held)

    def mark(self, status: os.stat_result, plans: Iterable[str]) -> str | None:
        """Changes when any of the session's files does. None if that cannot be told yet."""
        if self.held:
            return None
        if self.survey:
            others = self.survey.side_statuses(self.session, plans)
        else:
            others = [os.lstat(path) for path in folders.side_files(self.path, plans).values()]
        own = system.fingerprint(status)
        if not others or own is None:
            return own
        marks = [system.fingerprint(other) or "" for other in others]
        if "" in marks:
            return None
        return f"{own} {crc32(' '.join(sorted(marks)).encode())}"


def in_folders(home: Home, clients: Iterable[str], prefix: str = "") -> dict[str, list[Found]]:
    """By session. A session has several transcripts where a stale copy was left behind."""
    twins = {held.source: held for held in holding.listed(home, prefix)}
    found: dict[str, list[Found]] = {}
    for client in sorted(clients):
        survey = folders.Survey(client, prefix)
        for session, path in survey.transcripts:
            if path not in twins:
                found.setdefault(session, []).append(Found(session, path, client, survey))
    for held in twins.values():
        client = folders.config_of(held.source) or ""
        copy = Found(held.session, held.source, client, held=held.twin)
        found.setdefault(held.session, []).append(copy)
    return found


def newest(copies: list[Found]) -> Found:
    if len(copies) == 1:
        return copies[0]
    return max(copies, key=lambda copy: (_modified(copy), copy.held, copy.path))


def _modified(found: Found) -> float:
    try:
        return os.path.getmtime(found.readable)
    except OSError:
        return 0
