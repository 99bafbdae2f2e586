import os

import click

from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import wiring
from ccarchive.cli.output import say
from ccarchive.sessions.sweep import Sweep
from ccarchive.upkeep import install
from ccarchive.views.listings import size

scope_option = click.option(
    "--scope",
    type=click.Choice(wiring.SCOPES),
    default="user",
    show_default=True,
    help="user: all projects. project: this one, shared with your team. local: this one, for you.",
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and change nothing."
)


@click.command("install")
@scope_option
@dry_run_option
def command(scope: str, dry_run: bool) -> None:
    """Add the hooks to Claude Code's settings."""
    home = Home.find()
    plan = install.plan(home, scope, os.getcwd())
    changed = [file.path for file in plan.files if file.changed]
    waiting = Sweep(home, also=plan.coverage).unarchived()
    if not dry_run:
        install.carry_out(home, plan)
    for path in changed:
        say(f"{'Would add' if dry_run else 'Added'} the hooks to {path}")
    if not changed:
        say(f"The hooks are already in {plan.files[0].path}")
    say(f"Archive: {home.root}")
    source = plan.coverage.project or os.path.join(plan.coverage.client, "projects")
    if waiting:
        say("\nWhen Claude Code next starts, past sessions are imported in the background:")
        say(
            f"  {count(len(waiting), 'session')} ({size(sum(due.size for due in waiting))}) "
            f"from {source}"
        )
    else:
        say(f"\nThere is no past session to import from {source}")
    say("To leave a project out, first run: ccarchive config add exclude PATH")
    if scope == "project":
        say("\nEveryone who shares these settings needs ccarchive-hook on their PATH.")
    say("\nSessions that are open now need a restart. After a compaction: ccarchive diff")
