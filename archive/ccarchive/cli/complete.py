"""Shell completion of sessions and snapshots. It reads the archive as it stands, to stay quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name, shorten
from ccarchive.sessions import catalog
from ccarchive.sessions.names import current_project

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_MOST = 60


def sessions(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    found = {entry.session: entry.title for entry in _entries(typed)}
    return [CompletionItem(name, help=shorten(title, 60)) for name, title in found.items()]


def snapshots(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    session, at, _ = typed.partition("@")
    entries = _entries(session)
    if len({entry.session for entry in entries}) != 1:
        return [] if at else sessions(context, parameter, typed) + _commits(typed)
    names = [] if at else [entries[0].session]
    stem = session if at else entries[0].session
    for number in range(1, max(entry.compactions for entry in entries) + 1):
        names += [f"{stem}@{number}:pre", f"{stem}@{number}:post"]
    return [CompletionItem(name) for name in names if name.startswith(typed)]


def _commits(typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    from ccarchive.store import snapshots as stored
    from ccarchive.store.repository import Repository

    try:
        found = (
            stored.with_prefix(Repository(Home.find()), typed)
            if len(typed) > 1 and typed.isalnum()
            else []
        )
    except (ArchiveError, OSError):
        return []
    return [CompletionItem(snapshot.id[:10], help=snapshot.manifest["event"]) for snapshot in found]


def _entries(prefix: str) -> list[catalog.Entry]:
    """This project's first. An id that the shell would have to quote is not offered."""
    try:
        entries = [e for e in catalog.load(Home.find()) if e.session.startswith(prefix)]
    except (ArchiveError, OSError):
        return []
    project = current_project()
    plain = [entry for entry in entries if file_name(entry.session) == entry.session]
    return sorted(plain, key=lambda entry: not entry.is_in(project))[:_MOST]
