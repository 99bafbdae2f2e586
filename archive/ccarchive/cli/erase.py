import os
import sys

import click

from ccarchive.base.errors import ArchiveError, BadInputError, NotFoundError
from ccarchive.base.text import count
from ccarchive.cli import here, output
from ccarchive.upkeep import erase, leftovers
from ccarchive.views import secrets as view

_KEYBOARDS = {"nt": "CONIN$", "posix": "/dev/tty"}


# Unknown options are taken as ids, since click would print a secret that begins with a dash.
@click.command("erase", context_settings={"ignore_unknown_options": True})
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--live", is_flag=True, help="Also mask it in Claude Code's own files.")
@click.option("--dry-run", is_flag=True, help="Only show the preview.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def command(ids: tuple[str, ...], live: bool, dry_run: bool, yes: bool) -> None:
    """Remove a secret from the whole archive, and keep the sessions.

    Give ids from `ccarchive secrets`. With none, the text is read from standard input or asked
    for at a hidden prompt. It is never taken as an argument.
    """
    text = ""
    if not ids:
        text = _text()
    archive, searching = here.archive(), output.progress("Searching")
    leftovers.clear(archive.home)
    if ids:
        erasures = erase.of_ids(archive.home, ids, searching)
    else:
        erasures = [erase.of_text(archive.home, text)]
    plan = erase.plan(archive.home, erasures, searching)
    if plan.finds_nothing and plan.is_new:
        raise NotFoundError(
            "Neither the archive nor Claude Code's files hold that text, so nothing was erased. "
            "Check it; if only another machine has it, sync first."
        )
    for line in view.preview(plan, archive.shortener(), live):
        output.say(line)
    if dry_run:
        return
    if not yes and not _confirmed():
        raise ArchiveError("Nothing was erased. To go ahead without being asked, add --yes.")
    _report(plan, erase.execute(archive.home, plan, live), live)


def _text() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Text to erase (not shown)", hide_input=True, err=True))
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInputError("The text on standard input is not UTF-8.") from None


def _confirmed() -> bool:
    """Where standard input carried the text, the answer comes from the keyboard."""
    try:
        if sys.stdin.isatty() or not sys.stderr.isatty():
            return click.confirm("Erase it?", err=True)
        with open(_KEYBOARDS[os.name], encoding="utf-8") as keyboard:
            click.echo("Erase it? [y/N]: ", nl=False, err=True)
            return keyboard.readline().strip().lower() in ("y", "yes")
    except (click.Abort, OSError):
        return False


def _report(plan: erase.Plan, outcome: erase.Outcome, live: bool) -> None:
    problems = [f"session {name} is damaged: run `ccarchive verify`" for name in outcome.damaged]
    problems += [f"{path} could not be changed" for path in outcome.unmasked]
    if problems:
        raise ArchiveError(
            f"Erased everywhere else, but {'; '.join(problems)}. Then repeat this command."
        )
    output.say(f"Erased {count(len(plan.erasures), 'text')}.")
    if plan.records and live:
        output.say("A session that is open still has it in its context, and may write it again.")
    elif plan.records:
        ids = " ".join(erasure.id for erasure in plan.erasures)
        output.say(f"To mask it in Claude Code's files too: ccarchive erase {ids} --live")
    if plan.is_synced:
        output.say("To take it off the remote now: ccarchive sync")
