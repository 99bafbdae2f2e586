import json

import click

from ccarchive.base import config
from ccarchive.base.home import Home
from ccarchive.cli.output import note, say

_KEY = click.Choice(list(config.DEFAULTS))


@click.group("config")
def command() -> None:
    """Read and change settings."""


@command.command("get")
@click.argument("key", required=False, type=_KEY, metavar="[KEY]")
def get(key: str | None) -> None:
    """Print one setting, or all of them."""
    current = config.load(Home.find()).checked()
    if key and isinstance(current[key], str):
        say(current[key])
        return
    for name in [key] if key else config.DEFAULTS:
        say(("" if key else f"{name} = ") + json.dumps(current[name], ensure_ascii=False))


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key", type=_KEY, metavar="KEY")
@click.argument("values", nargs=-1, required=True, metavar="VALUE...")
def set_(key: str, values: tuple[str, ...]) -> None:
    """Change a setting, and update the hooks that it needs.

    A list is given as several values, and replaces the old list; '[]' empties it.
    """
    _change(key, list(values))


@command.command("add")
@click.argument("key", type=click.Choice(["exclude", "guard.paths"]), metavar="KEY")
@click.argument("values", nargs=-1, required=True, metavar="VALUE...")
def add(key: str, values: tuple[str, ...]) -> None:
    """Add to the list `exclude` or `guard.paths`."""
    _change(key, list(values), config.load(Home.find()).checked()[key])


def _change(key: str, values: list[str], kept: list[str] | None = None) -> None:
    from ccarchive.claude import wiring
    from ccarchive.upkeep import install

    home = Home.find()
    before = config.load(home)
    after, content = config.changed(home, key, values, kept)
    rewire = wiring.feature_events(before) or wiring.feature_events(after)
    settings = install.rewired(home, after) if rewire else None
    config.save(home, content)
    say(f"{key} = {json.dumps(after[key], ensure_ascii=False)}")
    if key == "exclude":
        if dropped := [pattern for pattern in before[key] if pattern not in after[key]]:
            note(f"No longer excluded: {', '.join(dropped)}. `config add` keeps what is there.")
        note("What is archived already stays, until `ccarchive forget --project PATH`.")
    if settings and settings.changed:
        settings.save()
        note(f"Updated the hooks in {settings.path}. Open sessions may need a restart.")
