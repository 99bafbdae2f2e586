"""Which history the user has agreed to have swept: everything, or only some projects."""

from __future__ import annotations

from typing import NamedTuple

from ccarchive.base.home import Home, client_folder

_FILE = "state/coverage"


class Coverage(NamedTuple):
    scope: str
    client: str
    project: str  # empty for every project


def here(scope: str, project: str) -> Coverage:
    return Coverage(scope, client_folder(), project)


def load(home: Home) -> list[Coverage]:
    return [Coverage(*entry) for entry in home.load(_FILE) or []]


def add(home: Home, coverage: Coverage) -> bool:
    """True if it covers history that nothing covered before."""
    if coverage in load(home):
        return False
    with home.lock("coverage"):
        known = load(home)
        if coverage not in known:
            home.save(_FILE, [*known, coverage], durable=True)
    return not any(
        c.client == coverage.client and c.project in ("", coverage.project) for c in known
    )


def remove(home: Home, gone: list[Coverage]) -> None:
    if set(gone) & set(load(home)):
        with home.lock("coverage"):
            home.save(_FILE, [known for known in load(home) if known not in gone], durable=True)
