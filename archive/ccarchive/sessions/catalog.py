"""The list of archived sessions, cached so that listing thousands opens no git object."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import NamedTuple

from ccarchive.base import cache
from ccarchive.base.errors import AmbiguousError, DamagedError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import shorten
from ccarchive.sessions.rules.moves import Moves
from ccarchive.store import branches, snapshots
from ccarchive.store.branches import SESSIONS, Branch
from ccarchive.store.manifest import MAIN
from ccarchive.store.repository import Repository

ADVICE = "`ccarchive log --all` lists the sessions, and `ccarchive snapshot --all` imports history."
_KIND = "catalog"
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_FEW = 8  # up to this many are quicker to read from the archive than all from the cache


class Entry(NamedTuple):
    """What one machine has archived of one session."""

    stamp: str
    origin: str
    session: str
    tip: str = ""
    title: str = ""
    place: tuple[str, str, str] = ("", "", "")
    active: str = ""
    size: int = 0
    source: str = ""
    plans: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()  # first messages and boundaries, which copies share
    compactions: int = 0
    damage: str = ""
    foreign: bool = False  # it came by sync

    @property
    def branch(self) -> Branch:
        return Branch(SESSIONS, self.origin, self.session)

    @property
    def project(self) -> Project:
        return Project(*self.place)

    def is_in(self, project: Project) -> bool:
        return project.is_home_of(self.project, self.foreign)


# A command loads the catalog to catch up, and again to answer.
_last_loaded: list[tuple[object, list[Entry]]] = []


def load(home: Home) -> list[Entry]:
    """Most recently active first."""
    repository = Repository(home)
    stamps = branches.stamps(home.repository, SESSIONS)
    state = (home.repository, repository.origin, stamps)
    for known, entries in list(_last_loaded):
        if known == state:
            return _arranged(home, entries)
    entries = _read(repository, stamps)
    if not any(entry.damage for entry in entries):
        _last_loaded[:] = [(state, entries)]
    return _arranged(home, entries)


def _read(repository: Repository, stamps: dict[str, str]) -> list[Entry]:
    home, origin = repository.home, repository.origin
    entries, rows = {}, []
    for name, entry in _cached(home):
        if stamps.get(name) == entry.stamp and entry.foreign == (entry.origin != origin):
            entries[name] = entry
    for name in stamps.keys() - entries.keys():
        if branch := Branch.from_ref(f"refs/heads/{name}"):
            entry = entries[name] = _describe(repository, branch, stamps[name])
            if not entry.damage:
                rows.append(cache.Row(entry.session, name, json.dumps(entry).encode()))
    if rows:
        cache.write(home, _KIND, rows, lambda: branches.stamps(home.repository, SESSIONS) == stamps)
    return list(entries.values())


def with_prefix(home: Home, prefix: str) -> list[Entry]:
    """The part of the catalog whose session ids begin so."""
    if prefix:
        found = branches.of_kind(home.repository, SESSIONS, prefix)
        if len(found) <= _FEW:
            repository = Repository(home)
            return _arranged(home, [_describe(repository, branch, "") for branch in found])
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
        raise NotFoundError(f"No archived session is called {name!r}. {ADVICE}")
    if len(candidates := described(found)) > 1:
        raise AmbiguousError(repr(name), candidates)
    return sorted(found, key=lambda entry: entry.foreign)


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
        recorded = entry.project
        now = moves.current(recorded, entry.active)
        if now != recorded:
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


def _describe(repository: Repository, branch: Branch, stamp: str) -> Entry:
    blank = Entry(stamp, branch.origin, branch.key, foreign=branch.origin != repository.origin)
    try:
        last = snapshots.latest(repository, branch)
        if last is None:
            return blank._replace(damage=f"{branch.ref} is missing")
        manifest, project = last.manifest, last.manifest["project"]
        own = [compaction for compaction in last.compactions if compaction["file"] == MAIN]
        return blank._replace(
            tip=last.id,
            title=manifest["title"],
            place=(project["root"], project["remote"], project["launch"]),
            active=manifest["active"],
            size=sum(file.state["bytes"] for file in last.files.values()),
            source=manifest["source"],
            plans=tuple(manifest["plans"]),
            marks=(*manifest["roots"], *(compaction["uuid"] for compaction in own)),
            compactions=len(own),
        )
    except DamagedError as error:
        return blank._replace(damage=error.cause)
