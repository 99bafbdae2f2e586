"""One sync: fetch, verify and accept, obey what was forgotten, then push."""

from __future__ import annotations

import os
import random
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ccarchive.base.errors import DamagedError, SyncError
from ccarchive.base.home import Home
from ccarchive.sessions import forgotten
from ccarchive.store import branches
from ccarchive.store.remote import transport
from ccarchive.store.remote.transport import RefusedError
from ccarchive.store.repository import Repository
from ccarchive.sync import keys
from ccarchive.sync.keys import Key
from ccarchive.sync.receive import receive
from ccarchive.sync.remote import Remote, archive_stamps
from ccarchive.sync.send import Sender, Sent

_ATTEMPTS = 12


@dataclass
class Report:
    sent: Sent = field(default_factory=Sent)
    received: int = 0
    outlived: list[str] = field(default_factory=list)  # forgotten, but with later snapshots


def sync(
    repository: Repository,
    url: str | None,
    key_file: str | None,
    tell: Callable[[str], None],
    catch_up: Callable[[], object],
) -> Report:
    home, report = repository.home, Report()
    url = _located(url) if url else home.load("sync/remote")
    if not url:
        raise SyncError("No remote is set up. Give one the first time: ccarchive sync URL")
    key_file = key_file or (home.path(keys.FILE) if os.path.exists(home.path(keys.FILE)) else None)
    key = Key.load(os.path.expanduser(key_file)) if key_file else None
    with home.lock("sync"):
        remote = _connect(home, url, key)
        key = _adopt(home, url, key, tell)
        repository.create()
        with home.lock("forget"):
            forgotten.enforce(repository)
            if remote.tip and remote.tip == remote.seen_tip:
                catch_up()
                if archive_stamps(home) == remote.seen_stamps:
                    return report
            _persist(
                lambda purge: _exchange(repository, remote, key, report, catch_up, purge),
                remote,
                key,
            )
    return report


def _persist(exchange: Callable[[bool], None], remote: Remote, key: Key) -> None:
    """Try again while it is only other machines that get in first."""
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            exchange(True)
            return
        except RefusedError:
            tip = remote.tip
            time.sleep(random.uniform(0.05, 0.15) * attempt)
            remote.fetch()
            if remote.tip == tip or attempt == _ATTEMPTS:
                if remote.rewriting:  # a host that forbids it still takes what is new
                    exchange(False)
                raise
            remote.require_key(key)


def _located(url: str) -> str:
    url = url.strip()
    return os.path.abspath(os.path.expanduser(url)) if transport.is_path(url) else url


def _connect(home: Home, url: str, key: Key | None) -> Remote:
    remote = Remote(home, url)
    # Later, an empty folder is more likely a drive that is not mounted.
    if url != home.load("sync/remote"):
        remote.transport.create_if_empty_folder()
    try:
        try:
            remote.fetch()
            remote.require_key(key)
        except DamagedError:
            remote.fetch(everything=True)
            remote.require_key(key)
    except DamagedError as error:
        raise remote.altered(error.cause) from error
    except SyncError:
        if remote.seen_tip is None:
            shutil.rmtree(home.path("sync", "seen" if home.load("sync/remote") else ""))
        raise
    return remote


def _adopt(home: Home, url: str, given: Key | None, tell: Callable[[str], None]) -> Key:
    """The key is on disk before anything is encrypted to it."""
    key = given or Key()
    key.save(home)
    if given is None:
        tell(
            f"Wrote a new key to {home.path(keys.FILE)}\n"
            "Keep a copy somewhere safe: without it, nobody can read the remote, you included.\n"
            f"On another machine: ccarchive sync {transport.shown(url)} --key FILE"
        )
    if url != home.load("sync/remote"):
        home.save("sync/remote", url, durable=True)
    return key


def _exchange(
    repository: Repository,
    remote: Remote,
    key: Key,
    report: Report,
    catch_up: Callable[[], object],
    purge: bool,
) -> None:
    try:
        has_gaps = remote.list_parcels()
        moved = receive(repository, remote, key, reread=False)
    except DamagedError:
        # What arrived may build on objects that were forgotten or lost here.
        remote.fetch(everything=True)
        try:
            has_gaps = remote.list_parcels()
            moved = receive(repository, remote, key, reread=True)
        except DamagedError as error:
            _require_readable_refs(repository)
            raise remote.altered(error.cause) from error
    remote.remember(None)
    report.received += len(moved)
    forgotten.enforce(repository)
    for branch in moved:
        if forgotten.is_forgotten(repository, branch.key) and branches.with_key(
            repository.root, branches.SESSIONS, branch.key
        ):
            report.outlived += [branch.key] * (branch.key not in report.outlived)
    catch_up()  # only now, or it would archive afresh what another machine has forgotten
    stamps = archive_stamps(repository.home)
    Sender(repository, remote, key, report.sent).run(has_gaps, purge)
    remote.remember("unfinished" if report.sent.skipped or not purge else stamps)


def _require_readable_refs(repository: Repository) -> None:
    """Damage here must not be blamed on the remote."""
    for branch in repository.all_branches():
        if branch.kind != branches.DAMAGED:
            list(repository.history(repository.tip(branch)))
