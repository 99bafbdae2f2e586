import sys

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.errors import ArchiveError
from ccarchive.base.text import count, shorten
from ccarchive.cli import complete, here
from ccarchive.cli.output import note, say
from ccarchive.sessions import catalog
from ccarchive.upkeep import choice, forget, leftovers
from ccarchive.upkeep.choice import Plan
from ccarchive.views.listings import size


@click.command("forget")
@click.argument("sessions", nargs=-1, shell_complete=complete.sessions)
@click.option(
    "--project",
    metavar="PATH",
    help="All sessions in a folder, or of the project that `log` calls so, and its pins.",
)
@click.option(
    "--older-than", metavar="TIME", help="Sessions last active before this: 90d, 2026-06-01."
)
@click.option("--dry-run", is_flag=True, help="Only show the preview.")
@click.option("--damaged", is_flag=True, help="Go on even if these sessions are damaged.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def command(
    sessions: tuple[str, ...],
    project: str | None,
    older_than: str | None,
    dry_run: bool,
    damaged: bool,
    yes: bool,
) -> None:
    """Delete sessions from the archive for good, after a preview."""
    if not (sessions or project or older_than) or "" in (*sessions, project, older_than):
        raise click.UsageError("Say what to forget: SESSION, --project PATH or --older-than 90d.")
    for name in sessions or [""]:
        here.archive(name=name)
    home = Archive.open().home
    if not sessions or not all(catalog.matching(home, name) for name in sessions):
        leftovers.clear(home)
    plan = choice.plan(home, sessions, project, older_than, damaged)
    _preview(plan)
    if dry_run:
        return
    if not yes and not _confirmed():
        raise ArchiveError("Nothing was forgotten. To go ahead without being asked, add --yes.")
    if forget.must_wait(home):
        note("Waiting for a sync or another deletion to end.")
    outcome = forget.execute(home, plan)
    unfinished = sorted(outcome.damaged & plan.orders.keys())
    if unfinished:
        raise ArchiveError(
            f"Not deleted, as damaged: {', '.join(unfinished)}. "
            "Run the command again with --damaged."
        )
    say(f"Forgot {count(len(plan.sessions), 'session')}; freed {size(outcome.freed)}.")
    for key in sorted(outcome.outlived & plan.orders.keys()):
        note(f"{key} gained snapshots after the preview, which hold its text. Forget it again.")


def _preview(plan: Plan) -> None:
    if plan.folder:
        say(f"Project: {plan.folder}")
    if plan.cutoff:
        say(f"Last active before: {times.dated(plan.cutoff)}")
    say("To be deleted for good, with their pins and handoffs:")
    for doomed in plan.sessions:
        say(f"  {doomed.session}  {count(doomed.snapshots, 'snapshot')}, {size(doomed.size)}")
        about = shorten(f"{doomed.project} · {doomed.title}", 56)
        say(f"    {times.dated(doomed.active)} · {about}")
    if plan.with_project_pins:
        say("  the project's pins")
    for record in plan.records:
        say(f"  what cannot be read of the record {record.name}")
        if record.kind == "erased":
            say("    Texts that only it names can be archived again, until you erase them again.")
    for path in plan.extracted:
        say(f"  restored files in {path}")
    _list("Forks and restored copies that hold the same messages, and stay:", plan.copies)
    if plan.cutoff:
        _list("Claude Code's own files stay, and are archived again only if they go on:", plan.live)
    else:
        _list("Claude Code's own files stay, and will not be archived again:", plan.live)
    if plan.travels:
        say(
            "At their next sync, the remote and your other machines lose these sessions,\n"
            "up to the times shown. A git host may retain the encrypted data for a time."
        )


def _list(heading: str, items: list[str]) -> None:
    if items:
        say("\n  ".join([heading, *items]))


def _confirmed() -> bool:
    try:
        return sys.stdin is not None and click.confirm("Forget them?", err=True)
    except click.Abort:
        return False
