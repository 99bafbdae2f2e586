"""The record of what was erased. It holds fingerprints, never the texts, and only ever grows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ccarchive.store import documents
from ccarchive.store.branches import ERASED
from ccarchive.store.repository import Repository

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser

_KEY = "texts"


class Erasure(NamedTuple):
    id: str
    time: str
    fingerprints: list[dict[str, str]]


def listed(repository: Repository) -> list[Erasure]:
    found = []
    for record in documents.from_every_origin(repository, ERASED, _KEY):
        for row in record["erasures"]:
            found.append(Erasure(row["id"], row["time"], row["fingerprints"]))
    return found


def ids(repository: Repository) -> set[str]:
    return {erasure.id for erasure in listed(repository)}


def eraser(repository: Repository) -> Eraser | None:
    """None if nothing was ever erased."""
    if erasures := listed(repository):
        return eraser_of(erasures)
    return None


def eraser_of(erasures: list[Erasure]) -> Eraser:
    # Late: every hook imports this module, and few archives have an erasure.
    from ccarchive.secrets.eraser import Eraser
    from ccarchive.secrets.fingerprint import Fingerprint

    rows = [row for erasure in erasures for row in erasure.fingerprints]
    return Eraser(map(Fingerprint.from_json, rows))


def masked(repository: Repository, text: str) -> str:
    if found := eraser(repository):
        return found.mask_text(text)
    return text


def order(repository: Repository, erasures: list[Erasure]) -> None:
    """From now on these texts are masked in all that is captured, here and on other machines."""
    with repository.writing(_KEY):
        known = ids(repository)
        new = [
            {"id": erasure.id, "time": erasure.time, "fingerprints": erasure.fingerprints}
            for erasure in erasures
            if erasure.id not in known
        ]
        if new:
            own = documents.read(repository, repository.own(ERASED, _KEY)).get("erasures", [])
            documents.write(repository, ERASED, _KEY, {"erasures": own + new})
