import click

from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.cli.output import say
from ccarchive.upkeep import relocation


@click.command("moved")
@click.argument("old")
@click.argument("new", default=".")
def command(old: str, new: str) -> None:
    """Say that a project has moved, so that its sessions follow.

    OLD is its former folder, or its name as `log --all` prints it. NEW is the current folder
    unless given. Pins, handoffs and an exclusion follow too. No file is moved.
    """
    done = relocation.relocate(Home.find(), old, new)
    say(f"{done.old} is now {done.new}, with {count(done.sessions, 'archived session')}.")
