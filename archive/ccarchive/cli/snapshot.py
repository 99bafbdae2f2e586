import os

import click

from ccarchive.base import config
from ccarchive.base.errors import ArchiveError, BadInputError, NotFoundError, explain
from ccarchive.base.home import Home, client_folder
from ccarchive.base.text import count
from ccarchive.claude import folders
from ccarchive.cli import output
from ccarchive.cli.output import note, say
from ccarchive.sessions import live
from ccarchive.sessions.names import current_project, current_session
from ccarchive.sessions.policy import here
from ccarchive.sessions.sweep import Sweep


@click.command("snapshot")
@click.argument("files", nargs=-1, metavar="[FILE|SESSION]...")
@click.option("--all", "everything", is_flag=True, help="Import all of Claude Code's history.")
def command(files: tuple[str, ...], everything: bool) -> None:
    """Archive transcripts now, with their past compactions.

    With no argument: the current session, or else this project's latest.
    """
    home = Home.find()
    failures = _import_all(home) if everything else []
    for name in files or ([] if everything else [""]):
        try:
            _snapshot(
                home, live.find(home, name or current_session(), current_project()), bool(name)
            )
        except (ArchiveError, OSError) as error:
            failures.append(explain(error))
    if failures:
        raise ArchiveError("\n".join(dict.fromkeys(failures)))


def _import_all(home: Home) -> list[str]:
    sweep = Sweep(home, also=here("all", ""))
    if sweep.config.exclusions_unsure:
        sweep.config.checked()
    report = sweep.run(output.progress("Archiving"))
    total = count(len({entry.session for entry in sweep.entries}), "session")
    if report.stored:
        say(
            f"Archived {count(len(report.stored), 'session')} with "
            f"{count(report.compactions, 'new compaction')}; {total} in all."
        )
    elif not report.failures:
        say(f"Nothing new in {os.path.join(client_folder(), 'projects')}; {total} archived.")
    for status in ("excluded", "forgotten"):
        if report.skipped.get(status):
            note(f"Left out {count(report.skipped[status], status + ' session')}.")
    return [f"{session}: {reason}" for session, reason in report.failures]


def _snapshot(home: Home, path: str, by_name: bool) -> None:
    from ccarchive.sessions.capture import Request, capture
    from ccarchive.store.repository import Repository

    session = folders.session_of(path)
    request = Request(path, "manual", by_name=by_name, audit=True)
    outcome = capture(Repository(home), config.load(home), request)
    if outcome.status == "excluded":
        raise BadInputError(
            f"{path} is of an excluded project. See `ccarchive config get exclude`."
        )
    if outcome.status == "forgotten":
        raise NotFoundError(
            f"Session {session} was forgotten. To archive it again, name it: "
            f"ccarchive snapshot {session}"
        )
    if outcome.tip is None:
        note(f"{path} is empty, so there is nothing to archive.")
    elif outcome.snapshots:
        found = (
            f", with {count(outcome.compactions, 'new compaction')}" if outcome.compactions else ""
        )
        say(f"{session}: stored {outcome.tip[:10]}{found}")
    else:
        say(f"{session}: nothing new since {outcome.tip[:10]}")
