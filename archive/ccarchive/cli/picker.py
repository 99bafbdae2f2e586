"""Asking the user which of several things a name meant."""

import shutil
import sys

import click

from ccarchive.base.errors import AmbiguousError
from ccarchive.base.text import one_line, shorten

_MOST_CHOICES = 30


def pick(error: AmbiguousError) -> str:
    """The candidate that the user chooses. Raises `error` where there is no one to ask."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise error
    names = list(error.candidates)[:_MOST_CHOICES]
    columns = shutil.get_terminal_size().columns
    click.echo(f"{one_line(error.name)} is ambiguous:", err=True)
    for number, name in enumerate(names, 1):
        about = shorten(error.candidates[name], max(columns - len(name) - 8, 20))
        click.echo(f"{number:>3}  {one_line(name)}  {about}".rstrip(), err=True)
    if left_out := len(error.candidates) - len(names):
        click.echo(f"     and {left_out:,} more; a longer name would narrow them down", err=True)
    chosen: int = click.prompt("Which one?", type=click.IntRange(1, len(names)), err=True)
    return names[chosen - 1]
