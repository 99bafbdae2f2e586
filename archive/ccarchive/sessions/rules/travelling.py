"""What a pattern that another machine excluded stands for here, where paths may differ."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ccarchive.base.home import Home

_FILE = "state/exclusion-aliases"


class Aliases(NamedTuple):
    patterns: list[str]
    remotes: list[str]  # in the form of Project.remote


def aliases(home: Home, excluded: Iterable[str]) -> Aliases:
    """The other names of these patterns. They last only while the pattern is in the settings."""
    known = home.load(_FILE)
    found = Aliases([], [])
    if isinstance(known, dict):
        for pattern in known.keys() & set(excluded):
            found.patterns.extend(known[pattern]["patterns"])
            found.remotes.extend(known[pattern]["remotes"])
    return found


def save(home: Home, by_pattern: Mapping[str, Aliases]) -> None:
    rows = {
        pattern: {"patterns": names.patterns, "remotes": names.remotes}
        for pattern, names in by_pattern.items()
    }
    if rows != (home.load(_FILE) or {}):
        home.save(_FILE, rows, durable=True)
