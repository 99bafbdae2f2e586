import os
import sys

import click

from ccarchive.base import projects, times
from ccarchive.base.errors import ArchiveError, DamagedError, NotFoundError
from ccarchive.base.text import count, shorten
from ccarchive.cli import complete, output
from ccarchive.cli.output import note, say
from ccarchive.sessions import forgotten, pins
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.names import Names
from ccarchive.upkeep import forget
from ccarchive.views.listings import size


@click.command("forget")
@click.argument("sessions", nargs=-1, shell_complete=complete.sessions)
@click.option("--project", metavar="PATH", help="All of a project's sessions, and its pins.")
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
    if not (sessions or project or older_than) or "" in (*sessions, project):
        raise click.UsageError("Say what to forget: SESSION, --project PATH or --older-than 90d.")
    names = output.names()
    chosen = [entry for name in sessions for entry in names.lines(name)]
    everything = names.sessions()
    chosen, pin_keys = _narrowed(names, chosen or everything, project, older_than, bool(sessions))
    parents = {entry.session for entry in chosen}
    chosen += [e for e in everything if e.session not in parents and parents.intersection(e.marks)]
    if not chosen and not pin_keys:
        raise NotFoundError("No archived session matches. `ccarchive log --all` lists them.")
    plan = forget.plan(names.repository, chosen, everything, pin_keys, damaged)
    _preview(names, plan, bool(pin_keys))
    if dry_run:
        return
    if not yes and not _confirmed():
        raise ArchiveError("Nothing was forgotten. To go ahead without being asked, add --yes.")
    try:
        freed = forget.execute(names.repository, plan, damaged)
    except DamagedError as error:
        raise ArchiveError(f"Stopped, and nothing was deleted. {error}") from error
    say(f"Forgot {count(len(plan.sessions), 'session')}; freed {size(freed)}.")
    for key in plan.trees:
        if forgotten.holding(names.repository, key):
            note(
                f"{key} gained snapshots after the preview, which still hold its text. "
                "Forget it again."
            )


def _narrowed(
    names: Names, entries: list[Entry], project: str | None, older_than: str | None, by_name: bool
) -> tuple[list[Entry], list[str]]:
    pin_keys = []
    if project:
        found = projects.around(os.path.abspath(os.path.expanduser(project)))
        entries = [entry for entry in entries if entry.is_in(found)]
        pin_keys = [] if older_than or by_name else pins.project_keys(names.repository, found)
    if older_than:
        limit = times.parse(older_than)
        recent = {
            entry.session for entry in names.entries if not entry.active or entry.active >= limit
        }
        entries = [entry for entry in entries if entry.session not in recent]
    return entries, pin_keys


def _preview(names: Names, plan: forget.Plan, with_pins: bool) -> None:
    say("To be deleted for good, with their pins and handoffs:")
    for entry in plan.sessions:
        amount = f"{count(plan.snapshots[entry.session], 'snapshot')}, {size(entry.size)}"
        say(
            f"  {entry.session}  {amount}\n    {times.dated(entry.active)} · "
            f"{shorten(f'{entry.project.name} · {entry.title}', 56)}"
        )
    for remark in ["the project's pins"] * with_pins + [
        f"restored files in {path}" for path in plan.extracted
    ]:
        say(f"  {remark}")
    if plan.copies:
        say(
            "Forks and restored copies that hold the same messages, and stay:\n  "
            + "\n  ".join(plan.copies)
        )
    if plan.live:
        say(
            "Claude Code's own files stay, and will not be archived again:\n  "
            + "\n  ".join(plan.live)
        )
    if os.path.exists(names.home.path("sync", "remote")):
        say(
            "The remote and your other machines lose these snapshots at their next sync. "
            "A git host may retain the encrypted data for a time, and in its backups."
        )
        for session in plan.unreadable:
            say(
                f"But they keep the unreadable snapshots of {session}: "
                "forget it on another machine too."
            )


def _confirmed() -> bool:
    try:
        return sys.stdin is not None and click.confirm("Forget them?", err=True)
    except click.Abort:
        return False
