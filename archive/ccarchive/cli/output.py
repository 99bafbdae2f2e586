"""Results go to stdout; notes and progress to stderr. Colour and a pager only on a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import click

from ccarchive.base import system
from ccarchive.base.errors import BadInputError
from ccarchive.base.text import count, harmless, without_colour
from ccarchive.views import data

Item = TypeVar("Item")
MODEL_LIMIT = 12_000
_SLOW_BYTES = 30_000_000

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
redact_option = click.option("--redact", is_flag=True, help="Mask secrets, and say how many.")
force_option = click.option("--force", is_flag=True, help="Overwrite an existing file.")


def columns() -> int:
    return min(max(_terminal().columns, 40), 120)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def has_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return is_terminal() and system.shows_colour(sys.stdout.fileno())


def is_for_model() -> bool:
    return bool(os.environ.get("CLAUDE_CODE_SESSION_ID")) and not sys.stdout.isatty()


def show(lines: Iterable[str]) -> None:
    """Print a view's lines, through a pager if they overflow the terminal."""
    interactive = sys.stdout.isatty()
    if not has_colour():
        lines = map(without_colour, lines)
    lines = iter(lines)
    first = list(islice(lines, _terminal().lines + 1))
    text = (f"{line}\n" for line in chain(first, lines))
    if interactive and len(first) > _terminal().lines:
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(text, color=True)
    else:
        sys.stdout.writelines(text)
        sys.stdout.flush()


def bounded(lines: Iterable[str], more: Callable[[], str]) -> Iterator[str]:
    """At most what a model should be given in one go, then how to get more."""
    room = MODEL_LIMIT
    for line in lines:
        if len(line) >= room:
            yield from (line[:room], f"[Cut at {MODEL_LIMIT:,} characters. {more()}]")
            return
        room -= len(line) + 1
        yield line


def say(message: str) -> None:
    click.echo(harmless(message))


def note(message: str) -> None:
    click.echo(harmless(message), err=True)


def show_json(value: Any) -> None:
    click.echo(data.dumps(value))


def export(path: str, chunks: Iterable[str], force: bool) -> None:
    """To a private file, or with `-` to stdout."""
    if path == "-":
        sys.stdout.writelines(chunks)
        sys.stdout.flush()
        return
    path = os.path.abspath(os.path.expanduser(path))
    require_free(path, force)
    system.write_file(path, (chunk.encode(errors="replace") for chunk in chunks))
    say(path)


def require_free(path: str, force: bool) -> None:
    if os.path.lexists(path) and not os.path.isfile(path):
        raise BadInputError(f"{path} exists. Name a file.")
    if os.path.lexists(path) and not force:
        raise BadInputError(f"{path} exists. Choose another path, or add --force.")


def masked(value: Item) -> Item:
    from ccarchive.views.redact import redacted  # its rules are slow to compile

    value, found = redacted(value)
    note(f"Masked {count(found, 'secret')}. No detector finds them all: read it before sharing.")
    return value


def progress(label: str) -> Callable[[list[Item]], Iterator[Item]]:
    """A bar by size on a terminal, and a single line elsewhere, when there is much to do."""

    def tracked(items: list[Item]) -> Iterator[Item]:
        sizes = [getattr(item, "size", 1) for item in items]
        if len(items) < 10 and sum(sizes) < _SLOW_BYTES:
            yield from items
            return
        with click.progressbar(
            length=sum(sizes), label=f"{label} ({len(items):,})", file=sys.stderr, width=0
        ) as bar:
            for item, size in zip(items, sizes, strict=True):
                yield item
                bar.update(size)

    return tracked


def only_one(**flags: object) -> None:
    given = [f"--{name.removeprefix('as_')}" for name, value in flags.items() if value]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} cannot be used together.")


def _terminal() -> os.terminal_size:
    import shutil  # 2.5 ms, which --json and the commands that print one line need not pay

    return shutil.get_terminal_size()
