"""Getting back from the remote what the archive has lost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository
from ccarchive.sync import connection, files, keys
from ccarchive.sync.remote import Remote


def fetch_objects(repository: Repository, oids: set[str]) -> set[str]:
    """Store those of the objects that the remote holds, and return them."""
    if not oids or files.url(repository.home) is None:
        return set()
    with _read(repository) as remote, repository.shared():
        held = {oid for oid in oids if remote.ledger.parcel_with(oid) is not None}
        for oid in held:
            repository.objects.write(remote.quarantine.read(oid))
        repository.objects.sync()
    return held


def remote_tips(repository: Repository) -> dict[Branch, str]:
    if files.url(repository.home) is None:
        return {}
    with _read(repository) as remote:
        return remote.ledger.tips()


@contextmanager
def _read(repository: Repository) -> Iterator[Remote]:
    """The parcels stay in the mirror for the next call; the next sync clears them away."""
    keys.require_cipher()
    with repository.home.lock("sync"), connection.opened(repository) as remote:
        remote.progress.settled = []
        remote.read_new_parcels()
        remote.keep_fetched()
        yield remote
