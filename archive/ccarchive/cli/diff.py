import os
from collections.abc import Iterable

import click

from ccarchive.api import Archive
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.cli import complete, here, output
from ccarchive.sessions.diff import Diff
from ccarchive.views import labels
from ccarchive.views.diff import data, details, screen
from ccarchive.views.diff.rows import Pointers
from ccarchive.views.terminal import argument

_HOW_TO_GET_MORE = (
    "Find a passage with `ccarchive search`, read it with `ccarchive show --line N`, or use --json."
)


@click.command("diff", short_help="Show what a compaction removed, and what it may have lost.")
@click.argument(
    "targets",
    nargs=-1,
    metavar="[SESSION | FILE | SNAPSHOT SNAPSHOT]",
    shell_complete=complete.snapshots,
)
@click.option(
    "-n",
    "number",
    type=click.IntRange(1),
    metavar="N",
    help="Which compaction; default: the latest.",
)
@click.option("--ask", is_flag=True, help="Let your own Claude judge what was lost (one request).")
@click.option("--stat", is_flag=True, help="Only the figures.")
@click.option("--full", is_flag=True, help="Every message, and the summary, in full.")
@click.option("--html", metavar="FILE", help="Write a self-contained page.")
@output.json_option
@output.redact_option
@output.force_option
def command(
    targets: tuple[str, ...],
    number: int | None,
    ask: bool,
    stat: bool,
    full: bool,
    html: str | None,
    as_json: bool,
    redact: bool,
    force: bool,
) -> None:
    """Show what a compaction removed, and which decisions it may have lost."""
    output.only_one(stat=stat, full=full, html=html, as_json=as_json)
    if len(targets) > 2 or (len(targets) == 2 and number):
        raise click.UsageError(
            "Give a session, a file, or two snapshots. -n goes with the first two."
        )
    file = ""
    if len(targets) == 2:
        change, pointers = _between(*targets)
    elif targets and os.path.isfile(os.path.expanduser(targets[0])):
        file = targets[0]
        change, pointers = _of_file(file, number)
    else:
        change, pointers = _of_session("".join(targets), number)

    if not change.compaction and not change.removed:
        message = _no_compaction(change, pointers, between=len(targets) == 2)
        if not as_json:
            output.say(message)
            return
        output.note(message)
    if ask and change.compaction:
        from ccarchive.cli import asking  # with its secret detector, a tenth of a diff's time

        change = asking.asked(change, redact)
    if html:
        from ccarchive.cli import exports  # the renderers take longer to load than a diff takes

        steps = screen.next_steps(change, pointers)
        exports.change_page(html, change, file, steps, redact, force)
        return
    if redact:
        change = output.masked(change)
    if as_json:
        output.show_json(data.change(change))
    elif full:
        _show(details.full(change, pointers, output.columns()))
    elif stat:
        _show(details.stat(change, pointers, output.columns()))
    else:
        _show(screen.screen(change, pointers, output.columns()))


def _show(lines: Iterable[str]) -> None:
    if output.is_for_model():
        lines = output.bounded(lines, lambda: _HOW_TO_GET_MORE)
    output.show(lines)


def _of_session(target: str, number: int | None) -> tuple[Diff, Pointers]:
    if target.endswith(".jsonl"):
        raise NotFoundError(
            f"There is no file {target}. If its session is archived, give the session's id."
        )
    archive, name = here.named(target, compacted=True)
    change = archive.diff(name, number)
    label = archive.label(change.session, change.agent)
    again, before = argument(label), None
    if change.compaction:
        number = change.compaction.number
        if number != change.total:
            again += f" -n {number}"
        if not change.lines_of:
            before = argument(f"{label}@{number}:pre")
    return change, Pointers(label, again, before)


def _of_file(path: str, number: int | None) -> tuple[Diff, Pointers]:
    change = Archive.open().file(os.path.expanduser(path)).diff(number)
    if change.removal.unreadable and not (change.compaction or change.removal.segment):
        raise BadInputError(
            f"No line of {path} can be read. A transcript has a whole JSON record on each line."
        )
    again = argument(path)
    if number:
        again += f" -n {number}"
    return change, Pointers(change.session[:8], again, None)


def _between(first: str, second: str) -> tuple[Diff, Pointers]:
    _, earlier = here.named(first)
    archive, later = here.named(second)
    change = archive.diff_between(earlier, later)
    label = archive.label(change.session, change.agent)
    return change, Pointers(label, f"{argument(first)} {argument(second)}", argument(first))


def _no_compaction(change: Diff, pointers: Pointers, between: bool) -> str:
    if between:
        return (
            "No compaction lies between these snapshots, and nothing left the "
            f"context.\n`ccarchive log {argument(pointers.label)}` lists the compactions."
        )
    if change.removal.unreadable:
        return (
            f"No compaction was found in what could be read of session {pointers.label}.\n"
            f"{labels.unreadable(change.removal.unreadable)}\n"
            f"To read the rest: ccarchive show {pointers.diff}"
        )
    return (
        f"Session {pointers.label} has no compaction yet, so nothing has been removed.\n"
        "Run this again after Claude Code compacts, or after /compact.\n"
        f"To read the conversation: ccarchive show {pointers.diff}"
    )
