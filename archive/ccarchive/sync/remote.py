"""What the remote holds: numbered parcels, each an age-encrypted git bundle."""

from __future__ import annotations

import hashlib
import json
import shutil
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import SyncError
from ccarchive.base.home import Home
from ccarchive.store import branches
from ccarchive.store.remote.mirror import Mirror, Parcels
from ccarchive.store.remote.transport import Transport, shown
from ccarchive.sync.keys import FILE, Key

_CHECK = "check.age"
_README = b"""This branch is an encrypted ccarchive remote. Do not edit it.
Each file under parcels/ is a git bundle, encrypted with age to the key in sync.key.
"""


class Contents(NamedTuple):
    """What one parcel was found to hold."""

    refs: dict[str, str]
    objects: list[str]


class Remote:
    """Everything under sync/seen can be fetched again."""

    def __init__(self, home: Home, url: str) -> None:
        self.home, self.url = home, url
        state = home.load("sync/seen/state")
        if not isinstance(state, dict) or state.get("url") != url:
            state = {}
            shutil.rmtree(home.path("sync", "seen"), ignore_errors=True)
        self.seen_tip: str | None = state.get("tip")
        self.seen_stamps: str | None = state.get("stamps")
        self.mirror = Mirror(home.path("sync", "seen"))
        self.transport = Transport(url, self.mirror.objects)
        self.tip: str | None = None
        self.rewriting = False
        self.parcels: Parcels = {}
        self.known: dict[str, Contents] = {}

    def fetch(self, everything: bool = False) -> None:
        self.tip = self.transport.fetch(None if everything else self.tip or self.seen_tip)
        self.mirror.unpushed.clear()

    def require_key(self, key: Key | None) -> None:
        if self.tip is None:
            return
        advice = f"Give the {FILE} of your first machine with --key FILE. Nothing was changed."
        files = self.mirror.files(self.tip)
        if _CHECK not in files:
            raise self.altered(f"it has no {_CHECK}")
        if key is None:
            raise SyncError(
                f"{shown(self.url)} holds an encrypted archive, and there is no key. {advice}"
            )
        try:
            check = json.loads(key.decrypt(self.mirror.read(files[_CHECK])))
        except ValueError:
            raise SyncError(
                f"This is the wrong key for {shown(self.url)}, "
                f"or its {_CHECK} was altered. {advice}"
            ) from None
        branches.require_format(check["format"], shown(self.url))

    def list_parcels(self) -> bool:
        """Returns whether any that was read before has gone."""
        self.parcels = self.mirror.parcels(self.tip)
        noted = {e.name for e in system.listing(self.home.path("sync", "seen", "parcels"))}
        loaded = {blob: self.home.load(_note(blob)) for blob in noted & set(self.parcels.values())}
        self.known = {blob: Contents(*row) for blob, row in loaded.items() if row}
        return bool(noted - set(self.parcels.values()))

    def refs(self) -> dict[str, str]:
        return {
            r: tip for blob in self.parcels.values() for r, tip in self.known[blob].refs.items()
        }

    def objects(self) -> set[str]:
        return {oid for blob in self.parcels.values() for oid in self.known[blob].objects}

    def note(self, blob: str, contents: Contents) -> None:
        self.known[blob] = contents
        self.home.save(_note(blob), contents)

    def add(self, key: Key, bundle: bytes, contents: Contents) -> int:
        """Returns the parcel's size."""
        parcel = key.encrypt(bundle)
        blob = self.parcels[max(self.parcels, default=0) + 1] = self.mirror.add(parcel)
        self.known[blob] = contents
        return len(parcel)

    def push(self, key: Key, dropped: list[str]) -> None:
        """Dropping parcels rewrites the branch from the first commit that had one."""
        mirror, added = self.mirror, list(self.mirror.unpushed)
        self.rewriting = bool(dropped)
        if self.tip:
            files = mirror.files(self.tip)
        else:
            check = key.encrypt(json.dumps({"format": branches.FORMAT}).encode())
            files = {"README": mirror.add(_README), _CHECK: mirror.add(check)}
        tip = mirror.commit(mirror.last_without(self.tip, dropped), files, self.parcels)
        try:
            self.transport.push(self.tip, tip, list(dict.fromkeys(mirror.unpushed)))
        finally:
            mirror.discard(added)
            mirror.unpushed.clear()
        self.tip = tip
        for blob in added:
            self.note(blob, self.known[blob])

    def remember(self, stamps: str | None) -> None:
        """`stamps` describes the archive if all of it is on the remote."""
        current = set(self.parcels.values())
        self.mirror.discard(current)
        if stamps:
            for entry in system.listing(self.home.path("sync", "seen", "parcels")):
                if entry.name not in current:
                    system.remove(entry.path)
        self.home.save("sync/seen/state", {"url": self.url, "tip": self.tip, "stamps": stamps})

    def altered(self, cause: str) -> SyncError:
        return SyncError(
            f"The data on {shown(self.url)} was altered or damaged: {cause}. "
            "None of it was accepted. "
            "Delete its branch `ccarchive`, then sync again from each machine."
        )


def archive_stamps(home: Home) -> str:
    """Changes whenever any branch of the archive moves."""
    stamps = [sorted(branches.stamps(home.repository, kind).items()) for kind in branches.KINDS]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _note(blob: str) -> str:
    return f"sync/seen/parcels/{blob}"
