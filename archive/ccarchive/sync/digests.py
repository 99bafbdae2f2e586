"""Short values that tell whether a part of the archive has changed since the last sync."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

from ccarchive.base import config
from ccarchive.base.home import Home
from ccarchive.sessions.rules import unfinished
from ccarchive.store import branches
from ccarchive.store.branches import ERASED, FORGOTTEN
from ccarchive.sync.kinds import CONTENT, RULES


def content(home: Home) -> str:
    """Empty if the archive holds nothing."""
    return _of_branches(home, CONTENT)


def deletions(home: Home) -> str:
    """Empty if nothing was ever forgotten or erased."""
    return _of_branches(home, (FORGOTTEN, ERASED))


def rules(home: Home) -> str:
    """Of whatever decides what is archived, taken and sent."""
    settings = config.load(home)
    pending = sorted(unfinished.listed(home))
    return _digest([_of_branches(home, RULES), settings["exclude"], settings.problem, pending])


def _of_branches(home: Home, kinds: Collection[str]) -> str:
    tips: dict[str, str] = {}
    for kind in kinds:
        tips |= branches.stamps(home.repository, kind)
    if not tips:
        return ""
    return _digest(sorted(tips.items()))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
