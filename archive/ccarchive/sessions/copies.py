"""Forks and restored copies: other sessions that hold the same messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from ccarchive.base.home import client_folder
from ccarchive.claude import folders
from ccarchive.sessions.catalog import Entry


def of(originals: Mapping[str, Iterable[str]], entries: list[Entry]) -> dict[str, str]:
    """Each copy with its original, given the originals' marks.

    A copy is named by its id, or by its path if only Claude Code has it.
    """
    owners = {mark: session for session, marks in originals.items() for mark in marks}
    if not owners:
        return {}
    others = [(entry.session, entry.marks) for entry in entries if entry.session not in originals]
    known = {*originals, *(entry.session for entry in entries)}
    others += _unarchived([entry for entry in entries if entry.session in originals], known)
    found: dict[str, str] = {}
    # A fork of a fork shares a mark only with the fork.
    while True:
        new = [(name, marks) for name, marks in others if not owners.keys().isdisjoint(marks)]
        new = [(name, marks) for name, marks in new if name not in found]
        if not new:
            return found
        for name, marks in new:
            found[name] = next(owners[mark] for mark in marks if mark in owners)
            owners = dict.fromkeys(marks, found[name]) | owners


def _unarchived(originals: list[Entry], known: set[str]) -> list[tuple[str, tuple[str, ...]]]:
    clients = {client_folder(), *(folders.config_of(e.source) for e in originals if not e.foreign)}
    found = []
    for client in filter(None, clients):
        for session, path in folders.Survey(client).transcripts:
            if session not in known:
                with suppress(OSError):
                    found.append((path, tuple(folders.beginning(path).marks(session))))
    return found
