"""The record of what was erased. It holds fingerprints, never the texts, and only ever grows."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, NamedTuple

from ccarchive.base import system
from ccarchive.store import documents
from ccarchive.store.branches import ERASED, ERASED_FILE, ERASED_KEY
from ccarchive.store.repository import Repository

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser


class Erasure(NamedTuple):
    id: str
    time: str
    fingerprints: list[dict[str, str]]


class Progress(NamedTuple):
    done: set[str]  # the erasures that were carried out on this machine
    damaged: set[str]  # except in these sessions
    begun: bool


def listed(repository: Repository) -> list[Erasure]:
    found = []
    for record in documents.from_every_origin(repository, ERASED, ERASED_KEY):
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
    with repository.writing(ERASED_KEY):
        known = ids(repository)
        new = [
            {"id": erasure.id, "time": erasure.time, "fingerprints": erasure.fingerprints}
            for erasure in erasures
            if erasure.id not in known
        ]
        if new:
            own = documents.read(repository, repository.own(ERASED, ERASED_KEY)).get("erasures", [])
            documents.write(repository, ERASED, ERASED_KEY, {"erasures": own + new})


def is_unfinished(repository: Repository) -> bool:
    """So it is too if the record has lost an erasure, which may come back."""
    known = progress(repository)
    return known.begun or ids(repository) != known.done


def progress(repository: Repository) -> Progress:
    try:
        row = json.loads(system.read_file(os.path.join(repository.root, ERASED_FILE)))
        return Progress(set(row["done"]), set(row["damaged"]), row["begun"])
    except FileNotFoundError:
        return Progress(set(), set(), begun=False)
    except (ValueError, KeyError, TypeError):
        return Progress(set(), set(), begun=True)


def save_progress(repository: Repository, now: Progress) -> None:
    row = {"done": sorted(now.done), "damaged": sorted(now.damaged), "begun": now.begun}
    system.write_file(os.path.join(repository.root, ERASED_FILE), [json.dumps(row).encode()])
    system.sync_folder(repository.root)
