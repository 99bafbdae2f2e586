import os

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
    # Late: they take 60 ms, which --check and --help do without.
    from ccarchive.memory.handoff import build, delivery
    from ccarchive.recovery import resume

    archive, session = here.named(session)
    thread = archive.session(session).latest.thread
    folder = resume.folder_for(thread.tip, here.project(), same_project_only=True)
    handoff = build.build(archive.home, thread, folder)
    if path:
        output.export(path, [data.dumps(form.to_json(handoff)), "\n"], force)
    elif as_json:
        output.show_json(form.to_json(handoff))
    else:
        output.show(shorten(line, output.columns() * 3) for line in wording.for_user(handoff))
    if path == "-":
        return
    if path:
        path = os.path.abspath(os.path.expanduser(path))
    project = projects.around(folder)
    delivery.leave(archive.home, handoff, project, path)
    hours = config.load(archive.home)["handoff.hours"]
    note(
        f"\nThe next fresh session in {project.name} (/clear, or a new start) "
        f"within {hours} hours gets this, once."
    )


def _check(path: str, as_json: bool) -> None:
    result = check.check_file(os.path.expanduser(path), projects.checkout(os.getcwd()))
    if as_json:
        output.show_json(_as_json(result))
    else:
        say(": ".join(filter(None, [result.verdict, result.complaint])))
        for file, verdict in result.files:
            say(f"  {verdict:<16}{one_line(file)}")
        for test in result.tests:
            say(f"  {one_line(wording.test_line(test))}")
    if result.verdict != check.VALID:
        raise SystemExit(1)


def _as_json(result: check.Result) -> dict[str, object]:
    return {
        "verdict": result.verdict,
        "files": [{"path": path, "verdict": verdict} for path, verdict in result.files],
        "field": result.error and result.error.field,
        "error": result.complaint or None,
        "recorded_tests": [test._asdict() for test in result.tests],
    }
