import os
import re
from collections.abc import Iterable, Iterator

import click

from ccarchive.api import Archive
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.cli import complete, here, output
from ccarchive.sessions.transcript import Transcript
from ccarchive.transcript.records import Reader, Record
from ccarchive.views import conversation, labels
from ccarchive.views.conversation import Passage
from ccarchive.views.terminal import argument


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
    transcript, name = _named(target)
    reader = Reader(words_only=user_only)
    shown: Iterable[Passage]
    if side_file:
        shown, focus = _side_file(transcript, side_file, line, redact), None
        name += f" --file {argument(side_file)}"
    else:
        shown, focus = _chosen(transcript, at, line, since, until, radius, user_only, reader)
    title = transcript.title or transcript.session
    if redact and side_file:
        from ccarchive.views.redact import redacted

        title = redacted(title)[0]
    elif redact:
        title, shown = output.masked((title, list(shown)))
    if html:
        from ccarchive.views import pages

        output.export(html, pages.conversation_page(title, shown), force or pages.is_ours(html))
    elif markdown or path:
        output.export(
            path or "-", (f"{row}\n" for row in conversation.markdown(title, shown)), force
        )
    else:
        _print(shown, focus, name, full, whole=full or bool(side_file))
    if reader.unreadable:
        output.note(labels.unreadable(reader.unreadable))


def _named(target: str | None) -> tuple[Transcript, str]:
    """The transcript, and its name for a further command."""
    if target and os.path.isfile(target):
        return Archive.open().file(target), argument(target)
    archive, name = here.named(target)
    transcript = archive.snapshot(name).transcript
    return transcript, argument(target or archive.label(transcript.session, transcript.agent))


def _chosen(
    transcript: Transcript,
    at: str | None,
    line: str | None,
    since: str | None,
    until: str | None,
    radius: int,
    user_only: bool,
    reader: Reader,
) -> tuple[Iterable[Passage], int | None]:
    first, last = transcript.lines_between(since, until)
    if line:
        first, last = _range(line)
    if at:
        first = last = transcript.line_at(at)
    if at or (line and line.strip(" Ll").isdecimal()):
        records = transcript.around(first, radius, user_only, reader)
        if line and not (records and records[-1].line >= first):
            _require_line(transcript, first)
        focus = next((record.line for record in records if record.line >= first), None)
        found: Iterable[Record] = records
    else:
        found, focus = transcript.messages(first, last, user_only, reader), None
    numbers = {compaction.uuid: compaction.number for compaction in transcript.compactions}
    return conversation.passages(found, numbers, user_only), focus


def _range(typed: str) -> tuple[int, int | None]:
    match = re.fullmatch(
        r"L?(\d{0,12})(?:(-|:|–|\.\.)L?(\d{0,12}))?", typed.upper().replace(" ", "")
    )
    if not match or not (match[1] or match[3]):
        raise BadInputError(
            f"Cannot read {typed!r} as lines. Use a form like 120, 120-180 or 120-."
        )
    first = int(match[1] or 1)
    last = first if not match[2] else int(match[3]) if match[3] else None
    if first < 1 or (last is not None and last < first):
        raise BadInputError(
            f"{typed!r} is no range of lines: they count from 1, and the lower comes first."
        )
    return first, last


def _require_line(transcript: Transcript, line: int) -> None:
    if line > (total := transcript.line_count):
        raise NotFoundError(f"There is no line {line}: the transcript has {total:,}.")


def _side_file(transcript: Transcript, name: str, line: str | None, redact: bool) -> list[Passage]:
    text = transcript.side_file(name).decode(errors="replace")
    if redact:
        text = output.masked(text)  # whole, as a secret may span the lines that are chosen
    first, last = _range(line or "1-")
    rows = text.split("\n")[:last]
    starts = range(first - 1, len(rows), 50)
    return [Passage(i + 1, None, "tool_result", name, "\n".join(rows[i : i + 50])) for i in starts]


def _print(shown: Iterable[Passage], focus: int | None, name: str, full: bool, whole: bool) -> None:
    current, columns = 0, output.columns()

    def rows() -> Iterator[str]:
        nonlocal current
        day = ""
        for passage in shown:
            current = passage.line
            yield from conversation.for_terminal(
                passage, columns, whole or passage.line == focus, day
            )
            day = conversation.day_of(passage) or day
        if not current:
            output.note(
                "There are no messages there. Leave out the filters to read the whole session."
            )

    def more() -> str:
        return (
            f"This message in full: ccarchive show {name} --line {current} -C 0 --full. "
            f"What follows: ccarchive show {name} --line {current + 1}-"
        )

    output.show(output.bounded(rows(), more) if output.is_for_model() and not full else rows())
