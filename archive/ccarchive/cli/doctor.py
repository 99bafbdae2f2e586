import os

import click

from ccarchive.base.home import Home
from ccarchive.cli import output
from ccarchive.upkeep import doctor
from ccarchive.views.terminal import paint, paragraph

_COLOURS = {doctor.OK: "green", doctor.NOTE: "yellow", doctor.PROBLEM: "red"}


@click.command("doctor")
@output.json_option
def command(as_json: bool) -> None:
    """Check that sessions are being archived. Exits 1 if not."""
    findings = doctor.examine(Home.find(), os.getcwd())
    if as_json:
        output.show_json([finding._asdict() for finding in findings])
    else:
        output.show(
            (paint(f"{level:<9}", _COLOURS[level]) if index == 0 else " " * 9) + row
            for level, _, text in findings
            for index, row in enumerate(paragraph(text, output.columns() - 9))
        )
    raise SystemExit(int(any(finding.level == doctor.PROBLEM for finding in findings)))
