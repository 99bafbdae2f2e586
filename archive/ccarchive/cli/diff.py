import os

import click

from ccarchive.api import Archive
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.cli import complete, here, output
from ccarchive.sessions.changes import Diff
from ccarchive.views import diff as view
from ccarchive.views import diff_data, labels
from ccarchive.views.diff import Pointers
from ccarchive.views.terminal import argument


@click.command("diff")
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
@click.option("--stat", is_flag=True, help="Only the figures.")
@click.option("--full", is_flag=True, help="Every message, and the summary, in full.")
@click.option("--html", metavar="FILE", help="Write a self-contained page.")
@output.json_option
@output.redact_option
@output.force_option
def command(
    targets: tuple[str, ...],
    number: int | None,
    stat: bool,
    full: bool,
    html: str | None,
    as_json: bool,
    redact: bool,
    force: bool,
) -> None:
    """Show what a compaction removed, and which decisions it lost."""
    output.only_one(stat=stat, full=full, html=html, as_json=as_json)
    if len(targets) > 2 or (len(targets) == 2 and number):
        raise click.UsageError(
            "Give a session, a file, or two snapshots. -n goes with the first two."
        )
    change, pointers = (
        _between(*targets) if len(targets) == 2 else _single("".join(targets), number)
    )
    if redact and not html:  # a page masks all that it shows, which is more than the diff holds
        change = output.masked(change)
    nothing = not change.compaction and not change.removal.removed
    if nothing:
        (output.note if as_json else output.say)(
            _no_compaction(change, pointers, len(targets) == 2)
        )
    if as_json:
        output.show_json(diff_data.change(change))
    elif html and not nothing:
        from ccarchive.cli import exports  # the renderers take longer to load than a diff takes

        file = ""
        if len(targets) == 1 and os.path.isfile(os.path.expanduser(targets[0])):
            file = targets[0]
        steps = view.next_steps(change, pointers)
        exports.change_page(html, change, file, steps, redact, force)
    elif not nothing:
        lines = (view.full if full else view.stat if stat else view.screen)(
            change, pointers, output.columns()
        )
        more = (
            "Find a passage with `ccarchive search`, read it with `ccarchive show --line N`, "
            "or use --json."
        )
        output.show(output.bounded(lines, lambda: more) if output.is_for_model() else lines)


def _single(target: str, number: int | None) -> tuple[Diff, Pointers]:
    if os.path.isfile(os.path.expanduser(target)):
        return _of_file(target, number)
    if target.endswith(".jsonl"):
        raise NotFoundError(
            f"There is no file {target}. If its session is archived, give the session's id."
        )
    archive, name = here.named(target, compacted=True)
    change = archive.diff(name, number)
    label = archive.label(change.session, change.agent)
    again, before = argument(label), None
    if change.compaction:
        number = change.compaction["number"]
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
    if unreadable := change.removal.unreadable:
        return (
            f"No compaction was found in what could be read of session {pointers.label}.\n"
            f"{labels.unreadable(unreadable)}\n"
            f"To read the rest: ccarchive show {pointers.diff}"
        )
    return (
        f"Session {pointers.label} has no compaction yet, so nothing has been removed.\n"
        "Run this again after Claude Code compacts, or after /compact.\n"
        f"To read the conversation: ccarchive show {pointers.diff}"
    )
