from collections.abc import Callable, Iterator

import click

from ccarchive.base import times
from ccarchive.base.text import encodable
from ccarchive.cli import complete, here, output
from ccarchive.search import tokens
from ccarchive.search.query import ROLES, Hit, Query, search
from ccarchive.sessions.catalog import Entry
from ccarchive.views import hits


class _Search(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A word like -rf or --force is something to look for, unless it is one of our options."""
        ctx.ignore_unknown_options, ctx.help_option_names = True, ["--help"]
        return super().parse_args(ctx, args)


@click.command("search", cls=_Search)
@click.argument("query", nargs=-1, required=True)
@click.option("--all", "everything", is_flag=True, help="Search every project.")
@click.option("--session", shell_complete=complete.sessions, help="Search one session.")
@click.option(
    "--role", "roles", type=click.Choice(list(ROLES)), multiple=True, help="Only these speakers."
)
@click.option("--tool", default="", metavar="NAME", help="Only one tool's input and output.")
@click.option("--since", metavar="TIME", help="Not before this time.")
@click.option("--until", metavar="TIME", help="Not after this time.")
@click.option("--removed", is_flag=True, help="Only what a compaction removed.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    default=20,
    show_default=True,
    help="Most hits to show.",
)
@output.json_option
def command(
    query: tuple[str, ...],
    everything: bool,
    session: str | None,
    roles: tuple[str, ...],
    tool: str,
    since: str | None,
    until: str | None,
    removed: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Find anything ever said in this project's sessions.

    Every word must occur, in any case, from the start of a word. Double quotes keep words together.
    """
    start = times.parse(since) if since else ""
    end = times.parse(until, end=True, not_before=start) if until else ""
    wanted = Query(
        tokens.words(" ".join(query)), roles, encodable(tool), start, end, removed, limit
    )
    if session:
        archive, session = here.named(session)
        entries = [found.entry for found in archive.on_each_machine(session)]
    else:
        archive = here.archive(here.scope(everything))
        entries = [found.entry for found in archive.sessions(here.scope(everything))]
    short = archive.shortener()
    found = search(archive.home, entries, wanted, output.progress("Indexing"), output.note)
    if as_json:
        from ccarchive.views import data

        shown = found[:limit]
        output.show_json([data.hit(h, hits.command(h, short, wanted.words)) for h in shown])
    elif found:
        lines = _listing(short, entries, found[:limit], wanted.words)
        output.show(output.bounded(lines, lambda: _NARROW) if output.is_for_model() else lines)
    else:
        output.say(
            "No match."
            if everything or session
            else "No match in this project. To search every one, add --all."
        )
    if len(found) > limit:
        output.note(f"There are more. {_NARROW} Or use --limit {limit * 3}.")


_NARROW = "Narrow it with more words, --role, --tool or --since."


def _listing(
    short: Callable[[str], str], entries: list[Entry], found: list[Hit], words: list[str]
) -> Iterator[str]:
    titles = {entry.session: entry.title for entry in entries}
    for hit in found:
        yield from [""] * (hit is not found[0])
        yield from hits.listing(hit, words, short, titles.get(hit.session, ""), output.columns())
