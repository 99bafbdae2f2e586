from collections.abc import Iterable

import click

from ccarchive.api import Archive
from ccarchive.base import times
from ccarchive.base.text import encodable
from ccarchive.cli import complete, here, output
from ccarchive.search.query import ROLES, Query
from ccarchive.sessions.session import Session
from ccarchive.views import data, hits

_NARROW = "Narrow it with more words, --role, --tool or --since."


class _Search(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A word like -rf or --force is something to look for, unless it is one of our options."""
        ctx.ignore_unknown_options, ctx.help_option_names = True, ["--help"]
        return super().parse_args(ctx, args)


@click.command("search", cls=_Search)
@click.argument("query", nargs=-1, required=True)
@click.option("--sessions", "ranked", is_flag=True, help="Rank whole sessions by relevance.")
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
    ranked: bool,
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
    With --sessions, the words may lie anywhere in a session.
    """
    start, end = times.span(since, until)
    # One more than the limit shows whether there are more.
    wanted = Query(" ".join(query), roles, encodable(tool), start, end, removed, limit + 1)
    if session:
        archive, session = here.named(session)
        within = archive.on_each_machine(session)
    else:
        archive = here.archive(here.scope(everything))
        within = archive.sessions(here.scope(everything))
    if ranked:
        found = _sessions(archive, within, wanted, limit, as_json)
    else:
        found = _messages(archive, within, wanted, limit, as_json)
    if found > limit:
        output.note(f"There are more. {_NARROW} Or use --limit {limit * 3}.")
    elif not found and not as_json:
        if everything or session:
            output.say("No match.")
        else:
            output.say("No match in this project. To search every one, add --all.")


def _messages(
    archive: Archive, within: list[Session], query: Query, limit: int, as_json: bool
) -> int:
    found = archive.search(query, within, output.progress("Indexing"), output.note)
    listing = hits.Listing(query.words, archive.shortener(), output.columns())
    titles = {session.id: session.title for session in within}
    if as_json:
        output.show_json([data.hit(hit, listing.command(hit)) for hit in found[:limit]])
    elif output.is_terminal():
        _show(listing.by_session(found[:limit], titles))
    else:
        _show(listing.in_order(found[:limit], titles))
    return len(found)


def _sessions(
    archive: Archive, within: list[Session], query: Query, limit: int, as_json: bool
) -> int:
    found = archive.search_sessions(query, within, output.progress("Indexing"), output.note)
    if as_json:
        output.show_json(list(map(data.match, found[:limit])))
    else:
        listing = hits.Listing(query.words, archive.shortener(), output.columns())
        _show(listing.ranked(found[:limit], {one.id: one.project.name for one in within}))
    return len(found)


def _show(lines: Iterable[str]) -> None:
    if output.is_for_model():
        lines = output.bounded(lines, lambda: _NARROW)
    output.show(lines)
