"""The list of archived sessions, cached so that listing thousands opens no git object."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter

from ccarchive.base import cache
from ccarchive.base.errors import AmbiguousError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.text import shorten
from ccarchive.sessions.entry import Entry as Entry
from ccarchive.sessions.rules.moves import Moves
from ccarchive.store import branches
from ccarchive.store.branches import SESSIONS, Branch

ADVICE = "`ccarchive log --all` lists the sessions, and `ccarchive snapshot --all` imports history."
_KIND = "catalog"
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_FEW = 8  # up to this many are quicker to read from the archive than all from the cache


# A command loads the catalog to catch up, and again to answer.
_last_loaded: list[tuple[object, list[Entry]]] = []


def load(home: Home) -> list[Entry]:
    """Most recently active first."""
    branches.check_format(home.repository)
    origin = branches.read_marker(home.repository, branches.ORIGIN_FILE)
    stamps = branches.stamps(home.repository, SESSIONS)
    state = (home.repository, origin, stamps)
    for known, entries in list(_last_loaded):
        if known == state:
            return _arranged(home, entries)
    entries = _read(home, origin, stamps)
    if not any(entry.damage for entry in entries):
        _last_loaded[:] = [(state, entries)]
    return _arranged(home, entries)


def _read(home: Home, origin: str, stamps: dict[str, str]) -> list[Entry]:
    cached = {}
    for name, entry in _cached(home):
        if stamps.get(name) == entry.stamp and entry.foreign == (entry.origin != origin):
            cached[name] = entry
    missing = {}
    for name in stamps.keys() - cached.keys():
        if branch := Branch.from_ref(f"refs/heads/{name}"):
            missing[branch] = stamps[name]
    fresh, rows = _describe(home, missing), []
    for entry in fresh:
        if not entry.damage:
            rows.append(cache.Row(entry.session, entry.branch.name, json.dumps(entry).encode()))
    if rows:
        cache.write(home, _KIND, rows, lambda: branches.stamps(home.repository, SESSIONS) == stamps)
    return [*cached.values(), *fresh]


def with_prefix(home: Home, prefix: str) -> list[Entry]:
    """The part of the catalog whose session ids begin so."""
    if prefix:
        branches.check_format(home.repository)
        found = branches.of_kind(home.repository, SESSIONS, prefix)
        if len(found) <= _FEW:
            return _arranged(home, _describe(home, dict.fromkeys(found, "")))
    return [entry for entry in load(home) if entry.session.startswith(prefix)]


def matching(home: Home, name: str) -> list[Entry]:
    """The session with this id, or else those whose ids begin with it."""
    found = with_prefix(home, name)
    if not found and name != name.lower():
        found = with_prefix(home, name.lower())
    return [entry for entry in found if entry.session == name] or found


def named(home: Home, name: str) -> list[Entry]:
    """One session, as each machine has it; this machine's first."""
    found = matching(home, name)
    if not name or not found:
        raise NotFoundError(f"No archived session is called {name!r}. {advice(home)}")
    if len(candidates := described(found)) > 1:
        raise AmbiguousError(repr(name), candidates)
    return sorted(found, key=lambda entry: entry.foreign)


def advice(home: Home) -> str:
    """What to do when a session is not found."""
    if _names(home):
        return ADVICE
    return (
        "Nothing is archived yet. Run `ccarchive install`, "
        "or import history with `ccarchive snapshot --all`."
    )


def described(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.session: shorten(entry.title, 38) for entry in entries}


def shortener(home: Home) -> Callable[[str], str]:
    sessions = {name.rpartition("/")[2] for name in _names(home)}
    openings = Counter(session[:8] for session in sessions)

    def short(session: str) -> str:
        if _UUID.fullmatch(session) and openings[session[:8]] <= 1:
            return session[:8]
        return session

    return short


def _names(home: Home) -> set[str]:
    return set(branches.names(home.repository, SESSIONS))


def _arranged(home: Home, entries: Iterable[Entry]) -> list[Entry]:
    """Most recently active first, each in the folder where its project lies now."""
    moves, found = Moves.load(home), []
    for entry in entries:
        if moves.may_have_moved(entry.place[0]):
            now = moves.current(entry.project, entry.active)
            entry = entry._replace(place=(now.root, now.remote, now.launch))
        found.append(entry)
    return sorted(found, key=attrgetter("active", "session"), reverse=True)


def _cached(home: Home) -> list[tuple[str, Entry]]:
    """Read with json, as importing msgspec would add a seventh to `log`."""
    rows = cache.read(home, _KIND)
    try:
        values = json.loads(b"[" + b",".join(row.value for row in rows) + b"]")
        return [(row.key, Entry._make(value)) for row, value in zip(rows, values, strict=True)]
    except (ValueError, TypeError):
        return []


def _describe(home: Home, stamps: dict[Branch, str]) -> list[Entry]:
    if not stamps:
        return []
    # Late: the store's readers are an eighth of `log`, which mostly finds everything cached.
    from ccarchive.sessions import describing

    return describing.entries(home, stamps)
