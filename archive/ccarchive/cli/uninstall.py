import os

import click

from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import settings, wiring
from ccarchive.cli.install import dry_run_option, scope_option
from ccarchive.cli.output import say
from ccarchive.upkeep import install


@click.command("uninstall")
@scope_option
@dry_run_option
def command(scope: str, dry_run: bool) -> None:
    """Remove the hooks. The archive is kept."""
    home = Home.find()
    file, commands, last_copies = install.uninstall(home, scope, os.getcwd(), dry_run)
    verb = "Removed"
    if dry_run:
        verb = "Would remove"
    if file.changed:
        say(f"{verb} the hooks from {file.path}")
    else:
        say(f"There are no ccarchive hooks in {file.path}")
    if commands.to_remove:
        say(f"{verb} the slash commands and the skill")
    for path in commands.left_alone:
        say(f"Left your own {path} as it is")
    for other in wiring.SCOPES:
        path = settings.path_of(other, os.getcwd())
        if path != file.path and settings.mentions_us(path):
            say(f"{path} still has some: ccarchive uninstall --scope {other}")
    if os.path.isdir(home.repository):
        say(f"The archive is kept in {home.root}")
    if last_copies:
        say(
            f"ccarchive holds the last copy of {count(last_copies, 'session')} that Claude Code "
            "has deleted. To archive that: ccarchive snapshot --all"
        )
