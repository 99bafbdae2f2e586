"""Forks and restored copies: other sessions that hold the same messages."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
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
    others = _unarchived(originals.keys(), entries)
    for entry in entries:
        if entry.session not in originals:
            others[entry.session] = (*others.get(entry.session, ()), *entry.marks)
    found: dict[str, str] = {}
    # A fork of a fork shares a mark only with the fork, so go on until no more turn up.
    while True:
        new = [name for name, marks in others.items() if not owners.keys().isdisjoint(marks)]
        if not new:
            return found
        for name in new:
            marks = others.pop(name)
            found[name] = next(owners[mark] for mark in marks if mark in owners)
            for mark in marks:
                owners.setdefault(mark, found[name])


def _unarchived(originals: Collection[str], entries: list[Entry]) -> dict[str, tuple[str, ...]]:
    """The marks of the transcripts that only Claude Code has, by path."""
    known = {*originals, *(entry.session for entry in entries)}
    clients = {client_folder()}
    for entry in entries:
        if entry.session in originals and not entry.foreign:
            clients.add(folders.config_of(entry.source) or client_folder())
    found = {}
    for client in clients:
        for session, path in folders.Survey(client).transcripts:
            if session not in known:
                with suppress(OSError):
                    found[path] = tuple(folders.beginning(path).marks(session))
    return found
