"""Writing pages. With `redact`, all that a page will show is masked, whole, before it is drawn."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from ccarchive.api import Archive
from ccarchive.base.errors import ArchiveError
from ccarchive.cli import output
from ccarchive.sessions.transcript import Transcript
from ccarchive.views import cards, pages
from ccarchive.views.cards import Card, Outcome

if TYPE_CHECKING:
    from ccarchive.sessions.diff import Diff


def conversation_page(
    path: str,
    transcript: Transcript,
    shown: Iterable[Card],
    commands: dict[str, str],
    redact: bool,
    force: bool,
) -> None:
    title = transcript.title or transcript.session
    page = pages.Conversation(title, [], transcript.session, commands, shown)
    if redact:
        page = output.masked(replace(page, cards=cards.without_images(shown)))
    _write(path, pages.conversation_page(page), force)


def side_file_page(path: str, session: str, file: str, line: int, text: str, force: bool) -> None:
    """`text` is already masked, if it is to be."""
    card = Card(line, None, "tool_result", file, outcome=Outcome(line, text))
    _write(path, pages.conversation_page(pages.Conversation(file, [], session, {}, [card])), force)


def change_page(
    path: str, change: "Diff", file: str, commands: dict[str, str], redact: bool, force: bool
) -> None:
    """`change` is not yet masked. `file` is the transcript's path, if it was given as a file."""
    from ccarchive.views.pages import report  # it loads the judge, which `show` can do without

    @cache
    def transcript_of(session: str) -> Transcript | None:
        archive, name = Archive.open(), session
        if change.agent and session == change.session:
            name += f"/{change.agent}"
        try:
            if file and session == change.session:
                return archive.file(os.path.expanduser(file))
            return archive.session(name).transcript
        except ArchiveError:
            return None

    page = report.gather(change, transcript_of, commands)
    if redact:
        page = output.masked(page.without_images())
    _write(path, pages.report_page(page), force)


def _write(path: str, page: Iterator[str], force: bool) -> None:
    output.export(path, page, force or pages.is_ours(os.path.expanduser(path)))
