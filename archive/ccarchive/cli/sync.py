import click

from ccarchive.api import Archive
from ccarchive.base.errors import SyncError
from ccarchive.base.text import count
from ccarchive.cli import here
from ccarchive.cli.output import note, say
from ccarchive.hooks.call import in_background
from ccarchive.sync import status
from ccarchive.sync.exchange import sync
from ccarchive.views.listings import size

_MANY = 20  # updates, which are worth indexing ahead of the first search


@click.command("sync")
@click.argument("url", required=False)
@click.option("--key", "key_file", metavar="FILE", help="The sync.key from your first machine.")
def command(url: str | None, key_file: str | None) -> None:
    """Exchange what is new with a git remote, encrypted.

    The first call takes the URL (a path, ssh or https) and remembers it.
    """
    home = Archive.open().home
    try:
        report = sync(home, here.archive, url, key_file, tell=note)
        if report.size or report.received:
            say(
                f"Sent {count(report.sent, 'update')} ({size(report.size)}); "
                f"received {count(report.received, 'update')}."
            )
        elif not report.damaged:
            say("Up to date.")
    finally:
        for remark in status.take_remarks(home):
            note(remark)
    if report.received >= _MANY:
        in_background(home, "tidy")
    if report.damaged:
        raise SyncError(report.failure())
