"""Reading the catalog's entries from the archive itself."""

from __future__ import annotations

from ccarchive.base.errors import DamagedError
from ccarchive.base.home import Home
from ccarchive.sessions.entry import Entry
from ccarchive.store import snapshots
from ccarchive.store.branches import Branch
from ccarchive.store.manifest import MAIN
from ccarchive.store.repository import Repository


def entries(home: Home, stamps: dict[Branch, str]) -> list[Entry]:
    repository = Repository(home)
    origin = repository.origin
    return [_describe(repository, origin, branch, stamp) for branch, stamp in stamps.items()]


def _describe(repository: Repository, origin: str, branch: Branch, stamp: str) -> Entry:
    blank = Entry(stamp, branch.origin, branch.key, foreign=branch.origin != origin)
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
