"""What a pattern that another machine excluded stands for here, where paths may differ."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ccarchive.base.home import Home
from ccarchive.sessions.rules import policy_file
from ccarchive.sessions.rules.policy_file import Aliases as Aliases
from ccarchive.sessions.rules.policy_file import PolicyFile


def aliases(known: PolicyFile, excluded: Iterable[str]) -> Aliases:
    """The other names of these patterns. They last only while the pattern is in the settings."""
    found = Aliases([], [])
    for pattern in excluded:
        if pattern in known.aliases:
            found.patterns.extend(known.aliases[pattern].patterns)
            found.remotes.extend(known.aliases[pattern].remotes)
    return found


def save(home: Home, by_pattern: Mapping[str, Aliases]) -> None:
    if by_pattern != policy_file.load(home).aliases:
        with policy_file.editing(home) as known:
            known.aliases = dict(by_pattern)
