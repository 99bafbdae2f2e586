import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import click

from ccarchive.api import Archive
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.cli import complete, here, output
from ccarchive.sessions import own_words
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript.records import Reader, Record
from ccarchive.views import conversation, labels
from ccarchive.views.conversation import Passage
from ccarchive.views.terminal import argument

_LINES = r"L?(?P<first>\d{0,12})(?:(?P<dash>-|:|–|\.\.)L?(?P<last>\d{0,12}))?"
_SIDE_FILE_ROWS = 50  # in each passage, so that the line numbers stay in sight
_NOTHING = "There are no messages there. With no option, `show` reads the whole session."


class Part(NamedTuple):
    """What is to be shown of a transcript."""

    transcript: Transcript
    name: str  # for a further command
    records: Iterable[Record]
    user_only: bool
    focus: int | None  # the line that was asked for, which is never folded


class Style(NamedTuple):
    full: bool
    redact: bool
    force: bool
    html: str | None
    markdown: str | None  # a path, or "-"


@click.command("show")
@click.argument(
    "target", required=False, metavar="[SESSION|SNAPSHOT|FILE]", shell_complete=complete.snapshots
)
@click.option("--at", metavar="TIME", help="Around this time.")
@click.option("--line", metavar="N|A-B", help="Around this line, or a range: 120-180, 120-.")
@click.option("--since", metavar="TIME", help="From this time.")
@click.option("--until", metavar="TIME", help="Up to this time.")
@click.option(
    "-C",
    "--context",
    "radius",
    type=click.IntRange(0),
    default=4,
    show_default=True,
    help="Messages on each side.",
)
@click.option("--user", "user_only", is_flag=True, help="Only your own words.")
@click.option("--full", is_flag=True, help="Do not fold tool output or bound the length.")
@click.option(
    "--file", "side_file", metavar="NAME", help="A side file, such as a spilled tool result."
)
@click.option("--markdown", is_flag=True, help="As Markdown.")
@click.option("--html", metavar="FILE", help="Write a self-contained page.")
@click.option("-o", "--output", "path", metavar="FILE", help="Write Markdown to a file.")
@output.redact_option
@output.force_option
def command(
    target: str | None,
    at: str | None,
    line: str | None,
    since: str | None,
    until: str | None,
    radius: int,
    user_only: bool,
    full: bool,
    side_file: str | None,
    markdown: bool,
    html: str | None,
    path: str | None,
    redact: bool,
    force: bool,
) -> None:
    """Read a session or snapshot as a conversation."""
    output.only_one(at=at, line=line, since=since or until)
    output.only_one(html=html, markdown=markdown or path)
    if markdown and not path:
        path = "-"
    style = Style(full, redact, force, html, path)
    transcript, name = _named(target)
    if side_file:
        _show_side_file(transcript, name, side_file, line, style)
        return
    reader = Reader(words_only=user_only)
    first, last = _lines(transcript, at, line, since, until)
    if at or (line and line.strip(" Ll").isdecimal()):
        near = transcript.around(first, radius, user_only, reader)
        focus = next((record.line for record in near if record.line >= first), None)
        if line and focus is None:
            _require_line(transcript, first)
        _show(Part(transcript, name, near, user_only, focus), style)
    elif user_only and (first, last) == (1, None):
        _show(Part(transcript, name, own_words.of(transcript, reader), user_only, None), style)
    else:
        records = transcript.messages(first, last, user_only, reader)
        _show(Part(transcript, name, records, user_only, None), style)
    if reader.unreadable:
        output.note(labels.unreadable(reader.unreadable))


def _named(target: str | None) -> tuple[Transcript, str]:
    """The transcript, and its name for a further command."""
    if target and os.path.isfile(os.path.expanduser(target)):
        return Archive.open().file(os.path.expanduser(target)), argument(target)
    archive, name = here.named(target)
    transcript = archive.snapshot(name).transcript
    return transcript, argument(target or archive.label(transcript.session, transcript.agent))


def _lines(
    transcript: Transcript, at: str | None, line: str | None, since: str | None, until: str | None
) -> tuple[int, int | None]:
    if line:
        return _range(line)
    if at:
        return transcript.line_at(at), None
    return transcript.lines_between(since, until)


def _range(typed: str) -> tuple[int, int | None]:
    match = re.fullmatch(_LINES, typed.upper().replace(" ", ""))
    if not match or not (match["first"] or match["last"]):
        raise BadInputError(
            f"Cannot read {typed!r} as lines. Use a form like 120, 120-180 or 120-."
        )
    first, last = int(match["first"] or 1), None
    if not match["dash"]:
        last = first
    elif match["last"]:
        last = int(match["last"])
    if first < 1 or (last is not None and last < first):
        raise BadInputError(
            f"{typed!r} is no range of lines: they count from 1, and the lower comes first."
        )
    return first, last


def _require_line(transcript: Transcript, line: int) -> None:
    if line > (total := transcript.line_count):
        raise NotFoundError(f"There is no line {line}: the transcript has {total:,}.")


def _show(part: Part, style: Style) -> None:
    if style.html or (sys.stdout.isatty() and not style.markdown):
        _show_cards(part, style)
        return
    title = part.transcript.title or part.transcript.session
    shown: Iterable[Passage] = conversation.passages(part.records, part.transcript, part.user_only)
    if style.redact:
        title, shown = output.masked((title, list(shown)))
    _show_text(title, shown, part.name, style, style.full, part.focus)


# Plain text needs none of the renderers, which take longer to load than it takes to print.
def _show_cards(part: Part, style: Style) -> None:
    from ccarchive.views import cards

    shown: Iterable[cards.Card] = cards.cards(part.records, part.transcript, part.user_only)
    if style.html:
        from ccarchive.cli import exports

        exports.conversation_page(
            style.html, part.transcript, shown, _commands(part), style.redact, style.force
        )
        return
    from ccarchive.views import rendered

    if style.redact:
        shown = output.masked(cards.without_images(shown))
    output.show(_or_a_note(rendered.lines(shown, output.columns(), style.full, part.focus)))


def _commands(part: Part) -> dict[str, str]:
    transcript, name = part.transcript, part.name
    commands = {"read": f"ccarchive show {name}"}
    if transcript.compactions:
        commands["what was lost"] = f"ccarchive diff {name}"
    if transcript.session.startswith(name) and not transcript.agent:
        # To `restore`, a bare session means the moment before its last compaction.
        commands["go on"] = f"ccarchive restore {name}@now --resume"
    return commands


def _show_side_file(
    transcript: Transcript, name: str, file: str, line: str | None, style: Style
) -> None:
    title = transcript.title or transcript.session
    text = transcript.side_file(file).decode(errors="replace")
    if style.redact:
        title, text = output.masked((title, text))  # whole, as a secret may span several lines
    first, last = _range(line or "1-")
    rows = text.split("\n")[:last]
    if style.html:
        from ccarchive.cli import exports

        chosen = "\n".join(rows[first - 1 :])
        exports.side_file_page(style.html, transcript.session, file, first, chosen, style.force)
        return
    shown = []
    for start in range(first - 1, len(rows), _SIDE_FILE_ROWS):
        piece = "\n".join(rows[start : start + _SIDE_FILE_ROWS])
        shown.append(Passage(start + 1, None, "tool_result", file, piece))
    _show_text(title, shown, f"{name} --file {argument(file)}", style, whole=True, focus=None)


def _show_text(
    title: str, shown: Iterable[Passage], name: str, style: Style, whole: bool, focus: int | None
) -> None:
    if style.markdown:
        text = (f"{row}\n" for row in conversation.markdown(title, shown))
        output.export(style.markdown, text, style.force)
        return
    reached = 0

    def tracked() -> Iterator[Passage]:
        nonlocal reached
        for passage in shown:
            reached = passage.line
            yield passage

    def more() -> str:
        return (
            f"This message in full: ccarchive show {name} --line {reached} -C 0 --full. "
            f"What follows: ccarchive show {name} --line {reached + 1}-"
        )

    rows = _or_a_note(conversation.plain(tracked(), output.columns(), whole, focus))
    if output.is_for_model() and not style.full:
        rows = output.bounded(rows, more)
    output.show(rows)


def _or_a_note(rows: Iterator[str]) -> Iterator[str]:
    first = next(rows, None)
    if first is None:
        output.note(_NOTHING)
    else:
        yield first
        yield from rows
