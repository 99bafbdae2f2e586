import heapq

import click

from ccarchive.api import Archive
from ccarchive.base.projects import Project
from ccarchive.base.text import count
from ccarchive.cli import complete, here, output
from ccarchive.views import data, listings


@click.command("log")
@click.argument("session", required=False, shell_complete=complete.sessions)
@click.option("--all", "everything", is_flag=True, help="List every project's sessions.")
@click.option("--since", metavar="TIME", help="By day, the work from this time: yesterday, 3d.")
@click.option("--until", metavar="TIME", help="By day, the work up to this time.")
@output.json_option
def command(
    session: str | None, everything: bool, since: str | None, until: str | None, as_json: bool
) -> None:
    """List sessions, or one session's snapshots and compactions."""
    if session and (since or until):
        raise click.UsageError("For part of one session, use `ccarchive show SESSION --since`.")
    if session:
        _snapshots(session, as_json)
        return
    project = here.scope(everything)
    archive = here.archive(project)
    if since or until:
        _days(archive, project, since, until, as_json)
        return
    sessions = archive.sessions(project)
    if as_json:
        output.show_json(list(map(data.session, sessions)))
    elif sessions:
        output.show(listings.sessions(sessions, archive.shortener(), output.columns()))
    elif others := archive.sessions():
        elsewhere = count(len(others), "session")
        output.say(
            f"No session of this project is archived. `ccarchive log --all` lists {elsewhere}."
        )
    else:
        output.say(
            "Nothing is archived yet. Run `ccarchive install`, "
            "or import history with `ccarchive snapshot --all`."
        )


def _days(
    archive: Archive, project: Project | None, since: str | None, until: str | None, as_json: bool
) -> None:
    from ccarchive.views import days  # it reads transcripts, which a plain `log` does not

    found = archive.activity(since, until, project)
    if as_json:
        output.show_json(list(map(data.activity, found)))
    elif found:
        output.show(days.listing(found, archive.shortener(), output.columns()))
    elif project:
        output.say("No session of this project was active then. For every project, add --all.")
    else:
        output.say("No session was active then.")


def _snapshots(name: str, as_json: bool) -> None:
    archive, name = here.named(name)
    found = archive.on_each_machine(name)
    found = [session for session in found if not session.damage] or found
    if as_json:
        histories = [map(data.snapshot, session.snapshots) for session in found]
        output.show_json(list(heapq.merge(*histories, key=lambda row: row["time"])))
        return
    rows = []
    for session in found:
        label = archive.label(session.id, session.agent)
        rows += [*listings.history(session.latest, label, output.columns(), len(found) > 1), ""]
    output.show(rows[:-1])
