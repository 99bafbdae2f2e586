import os
import re
import sys

import click

from ccarchive.base import config
from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import wiring
from ccarchive.cli import snapshot
from ccarchive.cli.output import note, say
from ccarchive.upkeep import history, hook_checks, install
from ccarchive.upkeep.history import Waiting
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
    held = 0
    verb = "Would add"
    if not dry_run:
        held = install.carry_out(home, plan)
        verb = "Added"
    for path in changed:
        say(f"{verb} the hooks to {path}")
    if not changed:
        say(f"The hooks are already in {plan.files[0].path}")
    if plan.commands.to_write:
        say(f"{verb} /ccarchive:diff, /ccarchive:pin and the skill /ccarchive:recall")
    for path in plan.commands.left_alone:
        say(f"Left your own {path} as it is")
    say(f"Archive: {home.root}")
    _offer_history(home, plan, held, may_ask=not dry_run and _is_terminal())
    if scope == "project":
        say("\nEveryone who shares these settings needs ccarchive-hook on their PATH.")
    for _, obstacle in hook_checks.obstacles(plan.folder, adding=scope):
        say(f"\n{obstacle}")
    if config.load(home)["recall"] == "decisions":
        say("\nAfter each compaction, Claude gets back your own words that the summary lacks.")
        say("To turn that off: ccarchive config set recall pins")
    say("\nSessions that are open now need a restart. After a compaction: ccarchive diff")


def _offer_history(home: Home, plan: install.Plan, held: int, may_ask: bool) -> None:
    waiting = history.waiting(home, plan.coverage)
    source = plan.coverage.project or os.path.join(plan.coverage.client, "projects")
    if not waiting:
        say(f"\nThere is no past session to import from {source}")
        say("To keep a project out of the archive: ccarchive config add exclude PATH")
        return
    sessions = count(sum(project.sessions for project in waiting), "session")
    amount = size(sum(project.size for project in waiting))
    say(f"\nNot yet archived: {sessions} ({amount}) in {source}")
    for number, project in enumerate(waiting, 1):
        say(_row(number, project))
    if held:
        say(f"{count(held, 'session')} that Claude Code is about to delete cannot be lost now.")
    if may_ask and _agrees_to_import(home, waiting):
        snapshot.report_failures(snapshot.import_history(home, plan.coverage))
        return
    say("\nThey are imported when Claude Code next starts, or a command reads the archive.")
    say("To leave a project out, first run: ccarchive config add exclude PATH")


def _row(number: int, project: Waiting) -> str:
    amounts = f"{count(project.sessions, 'session'):>14} {size(project.size):>9}"
    row = f"{number:>4} {amounts}  {project.folder}"
    if project.is_gone:
        row += "  (folder not found)"
    return row


def _agrees_to_import(home: Home, waiting: list[Waiting]) -> bool:
    try:
        chosen = _ask_which_to_leave_out(waiting)
        if chosen:
            history.leave_out(home, chosen)
        for project in chosen:
            say(f"Excluded {project.folder}, with every folder below it.")
        return click.confirm("Import now?", default=True)
    except click.Abort:
        say("")
        return False


def _ask_which_to_leave_out(waiting: list[Waiting]) -> list[Waiting]:
    by_number = {str(number): project for number, project in enumerate(waiting, 1)}
    while True:
        question = "\nNumbers of the projects to leave out (Enter for none)"
        words = re.findall(r"[^\s,]+", click.prompt(question, default="", show_default=False))
        if all(word in by_number for word in words):
            return [by_number[word] for word in words]
        note(f"Give numbers from 1 to {len(waiting)}, separated by spaces.")


def _is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
