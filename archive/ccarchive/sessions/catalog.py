"""A line about each archived session, cached so that listing thousands opens no git object."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.store import branches
from ccarchive.store.branches import SESSIONS, Branch

if TYPE_CHECKING:
    from ccarchive.store.repository import Repository

_FILE = "catalog-1"
_FEW = 8  # up to this many are quicker to read from the archive than all from the cache


class Entry(NamedTuple):
    """One line of a session: what one origin has archived of it."""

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


def load(home: Home) -> list[Entry]:
    """Most recently active first."""
    branches.check_format(home.repository)
    stamps = branches.stamps(home.repository, SESSIONS)
    cached = _cached(home)
    entries = {n: e for n, e in cached.items() if stamps.get(n) == e.stamp and not e.damage}
    if len(entries) != len(stamps):
        from ccarchive.store.repository import Repository

        repository = Repository(home)
        for name in stamps.keys() - entries.keys():
            if branch := Branch.from_ref(f"refs/heads/{name}"):
                entries[name] = _describe(repository, branch, stamps[name])
    if entries != cached:
        home.cache_if(lambda: branches.stamps(home.repository, SESSIONS) == stamps, _FILE, entries)
    return _by_activity(entries.values())


def with_prefix(home: Home, prefix: str) -> list[Entry]:
    """The part of the catalog whose session ids begin so."""
    found = branches.of_kind(home.repository, SESSIONS, prefix) if prefix else []
    if not prefix or len(found) > _FEW:
        return [entry for entry in load(home) if entry.session.startswith(prefix)]
    from ccarchive.store.repository import Repository

    repository = Repository(home)
    return _by_activity(_describe(repository, branch, "") for branch in found)


def _by_activity(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.active, entry.session), reverse=True)


def _cached(home: Home) -> dict[str, Entry]:
    try:
        return {name: Entry._make(row) for name, row in home.load(f"cache/{_FILE}").items()}
    except (AttributeError, TypeError):
        return {}


def _describe(repository: Repository, branch: Branch, stamp: str) -> Entry:
    from ccarchive.store import snapshots
    from ccarchive.store.manifest import MAIN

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
