import json

import click

from ccarchive.base import config, config_edit, shells
from ccarchive.base.config import Config
from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.cli.output import note, say

_KEY = click.Choice(list(config.DEFAULTS))
_LIST_KEY = click.Choice(["exclude", "guard.paths"])


@click.group("config")
def command() -> None:
    """Read and change settings."""


@command.command("get")
@click.argument("key", required=False, type=_KEY, metavar="[KEY]")
def get(key: str | None) -> None:
    """Print one setting, or all of them."""
    current = config.load(Home.find()).checked()
    if key is None:
        for name in config.DEFAULTS:
            say(f"{name} = {_shown(current[name])}")
    elif isinstance(current[key], str):
        say(current[key])
    else:
        say(_shown(current[key]))


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key", type=_KEY, metavar="KEY")
@click.argument("values", nargs=-1, required=True, metavar="VALUE...")
def set_(key: str, values: tuple[str, ...]) -> None:
    """Change a setting, and update the hooks that it needs.

    A list is given as several values, and replaces the old list; '[]' empties it.
    """
    before = config.load(Home.find())["exclude"]
    after = _change(key, config_edit.parsed(key, list(values)))["exclude"]
    dropped = [pattern for pattern in before if pattern not in after]
    if dropped:
        note(f"No longer excluded: {', '.join(dropped)}. `config add` keeps what is there.")


@command.command("add")
@click.argument("key", type=_LIST_KEY, metavar="KEY")
@click.argument("values", nargs=-1, required=True, metavar="VALUE...")
def add(key: str, values: tuple[str, ...]) -> None:
    """Add to the list `exclude` or `guard.paths`."""
    _change(key, config_edit.added(config.load(Home.find()).checked(), key, list(values)))


@command.command("remove")
@click.argument("key", type=_LIST_KEY, metavar="KEY")
@click.argument("values", nargs=-1, required=True, metavar="VALUE...")
def remove(key: str, values: tuple[str, ...]) -> None:
    """Take out of the list `exclude` or `guard.paths`."""
    _change(key, config_edit.removed(config.load(Home.find()).checked(), key, list(values)))


def _change(key: str, value: object) -> Config:
    # `config get` starts in half the time without these.
    from ccarchive.claude import wiring
    from ccarchive.upkeep import install

    home = Home.find()
    before = config.load(home)
    after, content = config_edit.with_value(home, key, value)
    settings = None
    if key != "exclude" and (wiring.feature_events(before) or wiring.feature_events(after)):
        settings = install.rewired(home, after)
    config_edit.save(home, content)
    say(f"{key} = {_shown(after[key])}")
    if key == "exclude":
        _report_exclusions(home, before, after)
    if settings and settings.changed:
        settings.save()
        note(f"Updated the hooks in {settings.path}. Open sessions may need a restart.")
    return after


def _report_exclusions(home: Home, before: Config, after: Config) -> None:
    from ccarchive.upkeep import history  # as above

    added = [pattern for pattern in after["exclude"] if pattern not in before["exclude"]]
    for effect in history.exclude_from_now(home, added):
        if effect.archived:
            archived = count(effect.archived, "session")
            forget = f"ccarchive forget --project {shells.quote(effect.pattern)}"
            note(f"Archived already: {archived}, which only this deletes: {forget}")
        elif not effect.matches_anything:
            note(f"No folder or session matches {effect.pattern} yet. Check the spelling.")


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
