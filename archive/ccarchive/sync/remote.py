"""What the remote holds: numbered parcels, each an age-encrypted git bundle."""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from ccarchive.base.errors import DamagedError, SyncError
from ccarchive.store import branches, model
from ccarchive.store.branches import DAMAGED, Branch
from ccarchive.store.model import COMMIT, RawObject
from ccarchive.store.remote import bundles, nearby
from ccarchive.store.remote.address import is_path, shown
from ccarchive.store.remote.git import Git
from ccarchive.store.remote.mirror import Mirror
from ccarchive.store.remote.quarantine import Quarantine
from ccarchive.store.remote.transport import BRANCH, DEFAULT_BRANCH, RefusedError, Transport
from ccarchive.store.repository import Repository
from ccarchive.sync import ledger
from ccarchive.sync.keys import FILE, Key
from ccarchive.sync.ledger import Ledger

_CHECK = "check.age"
_README = b"""The branch `ccarchive` is an encrypted ccarchive remote. Do not edit it.
Each file under parcels/ is a git bundle, encrypted with age to the key in sync.key.
"""
_COARSEST_CLOCK = 2  # seconds, of a file system's times


class Remote:
    def __init__(
        self, repository: Repository, folder: str, url: str, key: Key, unattended: bool = False
    ) -> None:
        self.url, self.key = url, key
        self.mirror = Mirror(folder)
        self._transport = _transport(url, folder, self.mirror, unattended)
        self.ledger = _ledger_in(folder)
        self.progress = self.ledger.progress
        self.quarantine = Quarantine(folder, repository.objects, self._bring)
        self.view = Repository(repository.home, self.quarantine)  # the archive's refs, all objects
        self.tip = self.progress.tip
        self.format = self._stored_format = branches.FORMAT
        self._unpushed: list[str] = []

    def fetch(self) -> None:
        self.ledger.rollback()
        try:
            self._fetch(self.tip)
        except DamagedError:
            self.mirror.clear()
            try:
                self._fetch(None)
            except DamagedError as error:
                raise self.altered(error.cause) from error

    def read_new_parcels(self) -> set[str]:
        """Into the quarantine. Returns the refs that they announce."""
        listed, known = self.mirror.parcels(self.tip), self.ledger.parcels()
        for number, _ in known.items() - listed.items():
            self.ledger.remove(number)
            self.progress.has_gaps = True
        announced: set[str] = set()
        for number, blob in sorted(listed.items() - known.items()):
            refs, objects = self._open(number, blob)
            self.ledger.add(number, blob, refs, objects)
            announced.update(refs)
        self.ledger.commit()
        return announced

    def add(self, refs: Mapping[str, str], items: Sequence[RawObject], number: int = 0) -> int:
        """A parcel for the next push, by default after all others. Returns its size."""
        parcel = self.key.encrypt(bundles.write(refs, items))
        blob = self.mirror.objects.put_bytes(parcel)
        self._unpushed.append(blob)
        number = number or max(self.ledger.parcels(), default=0) + 1
        self.ledger.add(number, blob, refs, {item.id: _identity(item) for item in items})
        return len(parcel)

    def push(self) -> None:
        """Make the branch hold the parcels that the ledger lists."""
        files = {"README": self.mirror.objects.put_bytes(_README)}
        if self.tip is None:
            self._claim_default_branch(files)
        else:
            files = self.mirror.files(self.tip)
        if self.tip is None or self.format != self._stored_format:
            check = self.key.encrypt(json.dumps({"format": self.format}).encode())
            files[_CHECK] = self.mirror.objects.put_bytes(check)
        self._move(self.mirror.commit(self.tip, files, self.ledger.parcels()))
        self._stored_format = self.format
        self.mirror.discard(self._unpushed)
        self._unpushed.clear()

    def cleanse_history(self) -> bool:
        """Take removed parcels out of the branch's history too. False if it has none."""
        if self.tip is None:
            return False
        cleansed = self.mirror.cleansed(self.tip)
        if cleansed:
            self.progress.unpruned = sorted(self.mirror.removed(self.tip))
            if cleansed not in self.mirror.objects.read_commit(self.tip).parents:
                self._move(self.mirror.joined(self.tip, cleansed))
            self._move(cleansed)
        if self.progress.unpruned and is_path(self.url):
            current = set(self.ledger.parcels().values())
            nearby.prune(self.url, set(self.progress.unpruned) - current)
        self.progress.unpruned = []
        return cleansed is not None

    def keep_fetched(self) -> None:
        """So that the next fetch asks only for what is newer."""
        self.progress.tip = self.tip
        self.ledger.commit()

    def tidy(self) -> None:
        """Drop whatever was not pushed, and the parcels that have been read."""
        self.ledger.rollback()
        keep = set(self.mirror.parcels(self.tip).values()) - set(self.ledger.parcels().values())
        if self.tip:
            keep.update(self.mirror.files(self.tip).values())
        self.mirror.discard_parcels(self.progress.tidied - _COARSEST_CLOCK, keep)
        self.progress.tidied = time.time()
        self.keep_fetched()

    def altered(self, cause: str) -> SyncError:
        return SyncError(
            f"The data on {shown(self.url)} was altered or damaged: {cause}. It was not accepted. "
            f"Delete the branch `{BRANCH}` there, then sync again from each machine. If it is the "
            "host's default branch, first make another branch the default."
        )

    def close(self) -> None:
        self.quarantine.close()
        self.ledger.close()

    def _fetch(self, have: str | None) -> None:
        self.tip = self._transport.fetch(have)
        if self.tip is None:
            return
        files = self.mirror.files(self.tip)
        if _CHECK not in files:
            raise self.altered(f"it has no {_CHECK}")
        try:
            check = json.loads(self.key.decrypt(self.mirror.objects.blob(files[_CHECK])))
        except ValueError:
            raise WrongKeyError(
                f"This is the wrong key for {shown(self.url)}, or its {_CHECK} was altered."
            ) from None
        branches.require_format(check["format"], shown(self.url))
        self.format = self._stored_format = check["format"]
        self.mirror.parcels(self.tip)  # raises if the mirror has lost a tree

    def _move(self, tip: str) -> None:
        self._transport.push(BRANCH, self.tip, tip)
        self.tip = tip
        self.keep_fetched()

    def _claim_default_branch(self, files: Mapping[str, str]) -> None:
        """Hosts make the first branch the default, which they guard against forced pushes."""
        if self._transport.is_empty():
            with suppress(RefusedError):
                self._transport.push(DEFAULT_BRANCH, None, self.mirror.commit(None, files, {}))

    def _bring(self, oid: str) -> None:
        number = self.ledger.parcel_with(oid)
        if number is not None:
            self._open(number, self.ledger.parcels()[number])

    def _open(self, number: int, blob: str) -> tuple[dict[str, str], dict[str, str | None]]:
        try:
            refs, items = bundles.read(self.key.decrypt(self._ciphertext(blob)))
            objects = {self.quarantine.write(item): _identity(item) for item in items}
        except ValueError as error:
            raise self.altered(f"parcel {number}: {error}") from error
        for ref, tip in refs.items():
            if not _is_acceptable(ref, tip):
                raise self.altered(f"parcel {number} names the branch {ref[:100]!r}")
        return refs, objects

    def _ciphertext(self, blob: str) -> bytes:
        with suppress(DamagedError):
            return self.mirror.objects.blob(blob)
        self.mirror.discard([blob])
        try:
            self._transport.fetch(None)  # git has no way to ask every host for a single file
            return self.mirror.objects.blob(blob)
        except DamagedError:
            raise RefusedError(shown(self.url), "it has changed in the meantime") from None


class WrongKeyError(SyncError):
    def __init__(self, cause: str) -> None:
        advice = f"Give the {FILE} of your first machine with --key FILE. Nothing was changed."
        super().__init__(f"{cause} {advice}")


@contextmanager
def opened(
    repository: Repository, folder: str, url: str, key: Key, unattended: bool = False
) -> Iterator[Remote]:
    """The caller holds the lock "sync"."""
    try:
        with closing(Remote(repository, folder, url, key, unattended)) as remote:
            remote.fetch()
            yield remote
    except sqlite3.OperationalError as error:
        raise SyncError(f"Cannot write in {folder}: {error}. Is the disk full?") from error
    except sqlite3.DatabaseError as error:
        ledger.discard(folder)
        raise SyncError("The notes of the last sync were damaged. Sync again.") from error


def _ledger_in(folder: str) -> Ledger:
    try:
        return Ledger(folder)
    except sqlite3.OperationalError:
        raise
    except (sqlite3.DatabaseError, ValueError, TypeError):
        ledger.discard(folder)
        return Ledger(folder)


def _transport(url: str, folder: str, mirror: Mirror, unattended: bool) -> Transport:
    # Where there is a git, it serves a path too: it runs the remote's hooks and obeys its settings.
    if shutil.which("git"):
        return Git(url, folder, unattended)
    if is_path(url):
        # Late: importing dulwich would be a fifth of an idle sync.
        from ccarchive.store.remote.folder import Folder

        return Folder(url, mirror.objects)
    raise SyncError(
        f"Syncing with {shown(url)} needs the program git, which is not on the PATH. "
        "Install git, or sync with a folder."
    )


def _identity(item: RawObject) -> str | None:
    if item.kind == COMMIT:
        return model.decode_commit(item).identity
    return None


def _is_acceptable(ref: str, tip: str) -> bool:
    branch = Branch.from_ref(ref)
    if branch is None or branch.ref != ref or branch.kind == DAMAGED:
        return False
    return bool(re.fullmatch("[0-9a-f]{40}", tip))
