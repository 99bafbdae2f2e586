"""The command line: a small module per command, each loaded only when it is run."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import sys
import warnings
from typing import Any

import click

from ccarchive.base import system
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.text import harmless

GROUPS = {
    "See what was lost, and get it back": ["diff", "restore", "files"],
    "Find and read": ["browse", "search", "log", "show", "recall"],
    "Carry your words forward": ["pin", "handoff"],
    "Set up": ["demo", "install", "uninstall", "doctor", "config", "completion"],
    "Look after the archive": ["snapshot", "sync", "verify", "moved", "secrets", "erase", "forget"],
}
COMMANDS = [name for names in GROUPS.values() for name in names]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"ccarchive.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, COMMANDS))
        for task, names in GROUPS.items():
            rows = []
            for name in names:
                if command := self.get_command(ctx, name):
                    summary = command.get_short_help_str(formatter.width - longest - 4)
                    rows.append((name.ljust(longest), summary))
            with formatter.section(task):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ArchiveError, OSError, MemoryError) as error:
            if isinstance(error, OSError) and system.is_closed_pipe(error):
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would complain
                ctx.exit(0)
            raise click.ClickException(harmless(explain(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ccarchive")
def cli() -> None:
    """Archive Claude Code sessions, see what a compaction removed, and get it back.

    Start with `ccarchive demo`, then `ccarchive install`.
    """


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    click.echo(harmless(str(message)), err=True)


def main() -> None:
    # Collecting garbage during imports and at exit would be a tenth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = _show_warning
    cli(prog_name="ccarchive", windows_expand_args=False)
