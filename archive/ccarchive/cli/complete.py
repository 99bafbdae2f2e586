"""Shell completion of sessions and snapshots. It reads the archive as it stands, to stay quick."""

from __future__ import annotations

import click
from click.shell_completion import CompletionItem

from ccarchive.api import Archive
from ccarchive.base.errors import ArchiveError
from ccarchive.base.text import file_name, shorten
from ccarchive.cli import here
from ccarchive.sessions.session import Session

_MOST = 60


def sessions(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    found = {session.id: session.title for session in _beginning_with(typed)}
    return [CompletionItem(name, help=shorten(title, 60)) for name, title in found.items()]


def snapshots(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    stem, at, _ = typed.partition("@")
    found = _beginning_with(stem)
    if len({session.id for session in found}) != 1:
        if at:
            return []
        return sessions(context, parameter, typed) + _commits(typed)
    names = []
    if not at:
        stem = found[0].id
        names.append(stem)
    for number in range(1, max(session.compaction_count for session in found) + 1):
        names += [f"{stem}@{number}:pre", f"{stem}@{number}:post"]
    return [CompletionItem(name) for name in names if name.startswith(typed)]


def _commits(typed: str) -> list[CompletionItem]:
    try:
        found = Archive.open().snapshots_beginning(typed)
    except (ArchiveError, OSError):
        return []
    return [CompletionItem(snapshot.id[:10], help=snapshot.event) for snapshot in found]


def _beginning_with(prefix: str) -> list[Session]:
    """This project's first. An id that the shell would have to quote is not offered."""
    archive = Archive.open()
    try:
        listed = dict.fromkeys([*archive.sessions(here.project()), *archive.sessions()])
    except (ArchiveError, OSError):
        return []
    return [s for s in listed if s.id.startswith(prefix) and file_name(s.id) == s.id][:_MOST]
