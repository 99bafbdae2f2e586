import os

import click

from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import folders
from ccarchive.cli import output
from ccarchive.cli.output import note, say
from ccarchive.hooks.call import in_background
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import consent
from ccarchive.sessions.rules.policy_file import Coverage
from ccarchive.sessions.sweeping.sweep import Sweep

_MANY = 20  # sessions, after which the first search or forget would be slow


@click.command("snapshot")
@click.argument("files", nargs=-1, metavar="[FILE|SESSION]...")
@click.option("--all", "everything", is_flag=True, help="Import all of Claude Code's history.")
def command(files: tuple[str, ...], everything: bool) -> None:
    """Archive transcripts now, with their past compactions.

    With no argument: the current session, or else this project's latest.
    """
    home = Home.find()
    failures = []
    if everything:
        failures = import_history(home, consent.here("all"))
    elif not files:
        files = ("",)
    for name in files:
        try:
            _snapshot(home, name)
        except (ArchiveError, OSError) as error:
            failures.append(explain(error))
    report_failures(failures)


def import_history(home: Home, coverage: Coverage) -> list[str]:
    """Returns what failed."""
    sweep = Sweep(home, also=coverage, thorough=True)
    if sweep.policy.config.exclusions_unsure:
        sweep.policy.config.checked()
    report = sweep.run(output.progress("Archiving"))
    total = count(len({entry.session for entry in sweep.entries}.union(report.stored)), "session")
    if report.stored:
        stored = count(len(report.stored), "session")
        say(
            f"Archived {stored} with {count(report.compactions, 'new compaction')}; {total} in all."
        )
    elif not report.failures:
        say(f"Nothing new in {os.path.join(coverage.client, 'projects')}; {total} archived.")
    if len(report.stored) >= _MANY:
        in_background(home, "tidy")
    else:
        _prepare_long_ones(home, report.stored)
    for status in ("excluded", "forgotten"):
        if report.skipped.get(status):
            note(f"Left out {count(report.skipped[status], status + ' session')}.")
    return [": ".join(filter(None, failure)) for failure in report.failures]


def report_failures(failures: list[str]) -> None:
    if failures:
        raise ArchiveError("\n".join(dict.fromkeys(failures)))


def _prepare_long_ones(home: Home, sessions: list[str]) -> None:
    slow = []
    for session in sessions:
        if any(entry.is_slow_to_diff for entry in catalog.matching(home, session)):
            slow.append(session)
    if slow:
        in_background(home, "tidy", *slow)


def _snapshot(home: Home, name: str) -> None:
    # Late: with nothing to import, `snapshot --all` takes a fifth less without these.
    from ccarchive.cli import here
    from ccarchive.sessions.capturing import live

    path = live.find(home, name or here.session(), here.project())
    outcome = live.archive(home, path, by_name=bool(name))
    session = folders.session_of(path)
    if outcome.tip is None:
        note(f"{path} is empty, so there is nothing to archive.")
    elif not outcome.snapshots:
        say(f"{session}: nothing new since {outcome.tip[:10]}")
    elif outcome.compactions:
        found = count(outcome.compactions, "new compaction")
        say(f"{session}: stored {outcome.tip[:10]}, with {found}")
        _prepare_long_ones(home, [session])
    else:
        say(f"{session}: stored {outcome.tip[:10]}")
        if not folders.beginning(path).first_uuid:
            note(
                f"{path} holds no Claude Code messages, so only `restore` can read it. "
                "A transcript has a JSON record on each line."
            )
