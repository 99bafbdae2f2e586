import os
from collections.abc import Iterator

import click

from ccarchive.base.home import Home
from ccarchive.cli import output
from ccarchive.upkeep import doctor
from ccarchive.upkeep.findings import NOTE, OK, PROBLEM
from ccarchive.views.terminal import paint, paragraph

_COLOURS = {OK: "green", NOTE: "yellow", PROBLEM: "red"}
_MARGIN = 9


@click.command("doctor")
@output.json_option
def command(as_json: bool) -> None:
    """Check that sessions are being archived. Exits 1 if not."""
    findings = doctor.examine(Home.find(), os.getcwd())
    if as_json:
        output.show_json([finding._asdict() for finding in findings])
    else:
        output.show(_lines(findings))
    if any(finding.level == PROBLEM for finding in findings):
        raise SystemExit(1)


def _lines(findings: list[doctor.Finding]) -> Iterator[str]:
    for level, _, text in findings:
        first, *rest = paragraph(text, output.columns() - _MARGIN)
        yield paint(level.ljust(_MARGIN), _COLOURS[level]) + first
        for row in rest:
            yield " " * _MARGIN + row
