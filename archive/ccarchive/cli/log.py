import heapq

import click

from ccarchive.base.text import count
from ccarchive.cli import complete, output
from ccarchive.sessions.names import Names, current_project
from ccarchive.views import data, listings


@click.command("log")
@click.argument("session", required=False, shell_complete=complete.sessions)
@click.option("--all", "everything", is_flag=True, help="List every project's sessions.")
@output.json_option
def command(session: str | None, everything: bool, as_json: bool) -> None:
    """List sessions, or one session's snapshots and compactions."""
    names = output.names()
    if session:
        _snapshots(names, session, as_json)
        return
    entries = names.sessions(project=None if everything else current_project())
    if as_json:
        output.show_json(list(map(data.session, entries)))
    elif entries:
        output.show(listings.sessions(entries, names.short, output.columns()))
    elif names.entries:
        elsewhere = count(len(names.entries), "session")
        output.say(
            f"No session of this project is archived. `ccarchive log --all` lists {elsewhere}."
        )
    else:
        output.say(
            "Nothing is archived yet. Run `ccarchive install`, "
            "or import history with `ccarchive snapshot --all`."
        )


def _snapshots(names: Names, session: str, as_json: bool) -> None:
    threads = names.threads(session)
    if as_json:
        lines = [[data.snapshot(s, t.file) for s in listings.own_snapshots(t)] for t in threads]
        output.show_json(list(heapq.merge(*lines, key=lambda row: row["time"])))
        return
    output.show(
        line
        for thread in threads
        for line in [""] * (thread is not threads[0])
        + list(listings.snapshots(thread, names.label(thread), output.columns(), len(threads) > 1))
    )
