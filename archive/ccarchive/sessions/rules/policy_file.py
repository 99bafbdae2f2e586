"""state/policy.json: what the user agreed to, and what is known about folders that may vanish.

Unlike the other state files it cannot be made again, so damage to it is reported.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home

_FILE = "state/policy.json"
_OLD_COVERAGE, _OLD_WORKTREES = "state/coverage", "state/worktrees"


class Coverage(NamedTuple):
    """History that the user has agreed to have imported."""

    scope: str
    client: str
    project: str  # empty for every project


class Move(NamedTuple):
    old: str
    new: str
    time: str


class Aliases(NamedTuple):
    patterns: list[str]
    remotes: list[str]  # in the form of Project.remote


class PolicyFile:
    def __init__(self, value: dict[str, Any]) -> None:
        self.problem = ""
        self.coverage = [
            Coverage(*_texts([row["scope"], row["client"], row["project"]]))
            for row in value.get("coverage", [])
        ]
        self.moves = [
            Move(*_texts([row["old"], row["new"], row["time"]])) for row in value.get("moves", [])
        ]
        # The main checkout of each excluded worktree, by a hash of the worktree's path.
        self.worktrees = _table(value.get("worktrees", {}))
        # The git remote, if any, of each excluded project, by its folder.
        self.remotes = _table(value.get("remotes", {}))
        # What recognises each project's folder under another name.
        self.witnesses = _table(value.get("witnesses", {}))
        # What each pattern that another machine excluded stands for here.
        self.aliases = {
            pattern: Aliases(_texts(row["patterns"]), _texts(row["remotes"]))
            for pattern, row in value.get("aliases", {}).items()
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "coverage": [row._asdict() for row in self.coverage],
            "moves": [row._asdict() for row in self.moves],
            "worktrees": self.worktrees,
            "remotes": self.remotes,
            "witnesses": self.witnesses,
            "aliases": {pattern: row._asdict() for pattern, row in self.aliases.items()},
        }


def load(home: Home) -> PolicyFile:
    """A damaged file reads as empty, with a `problem`, so that hooks can still archive."""
    name = _FILE
    try:
        value = _read(home, name)
        if value is None:
            name = _OLD_COVERAGE
            value = _of_first_release(home)
        return PolicyFile(value)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        damaged = PolicyFile({})
        damaged.problem = (
            f"{home.path(name)} is damaged, so no past session is imported. Put it back from a "
            "backup, or run `ccarchive install` to start it afresh."
        )
        return damaged


@contextmanager
def editing(home: Home, afresh_if_damaged: bool = False) -> Iterator[PolicyFile]:
    with home.lock("policy"):
        known = load(home)
        if known.problem and not afresh_if_damaged:
            raise BadInputError(known.problem)
        before = json.dumps(known.to_json())
        yield known
        if json.dumps(known.to_json()) != before:
            home.save(_FILE, known.to_json(), durable=True)
            _remove_first_release(home)


def _of_first_release(home: Home) -> dict[str, Any]:
    coverage = []
    for scope, client, project in _read(home, _OLD_COVERAGE) or []:
        coverage.append({"scope": scope, "client": client, "project": project})
    worktrees = {}
    for name in _old_notes(home):
        root = home.load(f"{_OLD_WORKTREES}/{name}")
        if isinstance(root, str):
            worktrees[name] = root
    return {"coverage": coverage, "worktrees": worktrees}


def _remove_first_release(home: Home) -> None:
    system.remove(home.path(_OLD_COVERAGE))
    for name in _old_notes(home):
        system.remove(home.path(_OLD_WORKTREES, name))
    with suppress(OSError):
        os.rmdir(home.path(_OLD_WORKTREES))


def _old_notes(home: Home) -> list[str]:
    return [e.name for e in system.listing(home.path(_OLD_WORKTREES)) if len(e.name) == 32]


def _read(home: Home, name: str) -> Any:
    try:
        return json.loads(system.read_file(home.path(name)))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _texts(values: list[str]) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError("not a list of texts")
    return values


def _table(values: dict[str, str]) -> dict[str, str]:
    _texts(list(values.values()))
    return values
