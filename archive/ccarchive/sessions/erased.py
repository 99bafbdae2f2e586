"""The record of what was erased. It holds fingerprints, never the texts, and only ever grows."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ccarchive.base import times
from ccarchive.store import documents
from ccarchive.store.repository import Repository

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser
    from ccarchive.secrets.fingerprint import Fingerprint

ERASED = "erased"
_KEY = "texts"


def ids(repository: Repository) -> set[str]:
    return {erasure["id"] for erasure in _erasures(repository)}


def eraser(repository: Repository) -> Eraser | None:
    """None if nothing was ever erased."""
    rows = [row for erasure in _erasures(repository) for row in erasure["fingerprints"]]
    if not rows:
        return None
    # Late: every hook asks, and few archives have an erasure.
    from ccarchive.secrets.eraser import Eraser
    from ccarchive.secrets.fingerprint import Fingerprint

    return Eraser(map(Fingerprint.from_json, rows))


def masked(repository: Repository, text: str) -> str:
    if found := eraser(repository):
        return found.mask_text(text)
    return text


def order(repository: Repository, fingerprints: list[Fingerprint]) -> None:
    """From now on these texts are masked in all that is captured, here and on other machines."""
    erasure = {
        "id": os.urandom(8).hex(),
        "time": times.stamp(),
        "fingerprints": [fingerprint.to_json() for fingerprint in fingerprints],
    }
    with repository.writing(_KEY):
        own = documents.read(repository, repository.own(ERASED, _KEY))
        documents.write(repository, ERASED, _KEY, {"erasures": [*own.get("erasures", []), erasure]})


def _erasures(repository: Repository) -> list[dict[str, Any]]:
    records = documents.from_every_origin(repository, ERASED, _KEY)
    return [erasure for record in records for erasure in record["erasures"]]
