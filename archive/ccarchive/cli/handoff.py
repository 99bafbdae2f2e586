import os
from typing import Any

import click

from ccarchive.base import config, projects
from ccarchive.base.text import one_line, shorten
from ccarchive.cli import complete, here, output
from ccarchive.cli.output import note, say
from ccarchive.memory.handoff import check, form, wording
from ccarchive.views import data


@click.command("handoff")
@click.argument("session", required=False, shell_complete=complete.sessions)
@click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    help="Write it to a file that you can edit; - prints it only.",
)
@click.option(
    "--check", "to_check", metavar="FILE", help="Check a handoff against this project's files."
)
@output.json_option
@output.force_option
def command(
    session: str | None, path: str | None, to_check: str | None, as_json: bool, force: bool
) -> None:
    """Record where work stands, for the next fresh session."""
    output.only_one(check=to_check, output=path)
    if to_check:
        _check(to_check, as_json)
        return
    from ccarchive.memory.handoff import build, delivery
    from ccarchive.recovery import resume

    archive, session = here.named(session)
    thread = archive.session(session).latest.thread
    folder = resume.folder_for(thread.tip, here.project(), same_project_only=True)
    record = build.build(archive.home, thread, folder)
    if path:
        output.export(path, [data.dumps(record), "\n"], force)
    elif as_json:
        output.show_json(record)
    else:
        handoff = form.parse(record)
        entries = list(wording.entries(handoff, check.check(handoff, projects.checkout(folder))))
        output.show(shorten(entry, output.columns() * 3) for entry in entries[1:])
    if path != "-":
        project = projects.around(folder)
        delivery.leave(
            thread.tip.repository,
            record,
            project,
            path and os.path.abspath(os.path.expanduser(path)),
        )
        hours = config.load(archive.home)["handoff.hours"]
        note(
            f"\nThe next fresh session in {project.name} (/clear, "
            f"or a new start) within {hours} hours gets this, once."
        )


def _check(path: str, as_json: bool) -> None:
    result = check.check_file(os.path.expanduser(path), projects.checkout(os.getcwd()))
    if as_json:
        output.show_json(_as_json(result))
    else:
        say(f"{result.verdict}: {result.error}" if result.error else result.verdict)
        for file, verdict in result.files:
            say(f"  {verdict:<16}{one_line(file)}")
        for test in result.handoff.tests if result.handoff else []:
            say(f"  {one_line(wording.test_line(test))}")
    raise SystemExit(int(result.verdict != check.VALID))


def _as_json(result: check.Result) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "files": [{"path": path, "verdict": verdict} for path, verdict in result.files],
        "field": result.error and result.error.field,
        "error": result.error and str(result.error),
        "recorded_tests": [test._asdict() for test in result.handoff.tests]
        if result.handoff
        else [],
    }
