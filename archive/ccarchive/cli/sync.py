import click

from ccarchive.base.errors import SyncError
from ccarchive.base.text import count
from ccarchive.cli import output
from ccarchive.cli.output import note, say
from ccarchive.sync.exchange import sync
from ccarchive.views.listings import size


@click.command("sync")
@click.argument("url", required=False)
@click.option("--key", "key_file", metavar="FILE", help="The sync.key from your first machine.")
def command(url: str | None, key_file: str | None) -> None:
    """Exchange what is new with a git remote, encrypted.

    The first call takes the URL (a path, ssh or https) and remembers it.
    """
    names = output.names()
    report = sync(names.repository, url, key_file, note, catch_up=names.sessions)
    if report.sent.size or report.received:
        say(
            f"Sent {count(report.sent.branches, 'update')} ({size(report.sent.size)}); received "
            f"{count(report.received, 'update')}."
        )
    else:
        say("Up to date.")
    if report.sent.purged:
        note(
            "Forgotten snapshots were taken off the remote's branch. "
            "Until the host collects garbage it may "
            "retain them, encrypted, as may its backups and any clone."
        )
    for key in report.outlived:
        note(
            f"{key} was forgotten elsewhere, but has later snapshots, "
            "which were kept and still hold its text."
        )
    if report.sent.skipped:
        raise SyncError(
            f"Not sent, as they are damaged: {', '.join(report.sent.skipped)}. "
            "Run `ccarchive verify`."
        )
