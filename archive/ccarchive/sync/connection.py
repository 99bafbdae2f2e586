"""Setting up sync: an address and a key are kept only once they have opened the remote."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ccarchive.base.errors import SyncError
from ccarchive.base.home import Home
from ccarchive.store.remote import address, nearby
from ccarchive.store.repository import Repository
from ccarchive.sync import files, keys, remote
from ccarchive.sync.keys import Key
from ccarchive.sync.remote import Remote, WrongKeyError


def set_up(
    repository: Repository, typed: str | None, key_file: str | None, tell: Callable[[str], None]
) -> None:
    """The caller holds the lock "sync", here and below."""
    home = repository.home
    url = address.located(typed or _url(home))
    if key_file:
        given: Key | None = Key.load(os.path.expanduser(key_file))
    else:
        given = Key.of(home)
    is_new = url != files.url(home)
    if not is_new and given and given.is_saved_in(home):
        return
    key = given or Key()
    if is_new and address.is_path(url):  # later, an empty folder is a drive that is not mounted
        nearby.create_if_empty(url)
    try:
        files.discard_trial(home)
        with remote.opened(repository, files.mirror(home, trial=True), url, key) as tried:
            tried.keep_fetched()
        key.save(home)  # before anything is encrypted to it
        files.keep_trial(home)
    except WrongKeyError:
        if given is None:
            raise _no_key(url) from None
        raise
    finally:
        files.discard_trial(home)
    files.save_url(home, url)
    if given is None:
        tell(
            f"Wrote a new key to {home.path(keys.FILE)}\n"
            "Keep a copy somewhere safe: without it, nobody can read the remote, you included.\n"
            f"On another machine: ccarchive sync {address.shown(url)} --key FILE"
        )


@contextmanager
def opened(repository: Repository, unattended: bool = False) -> Iterator[Remote]:
    home = repository.home
    url, key = _url(home), Key.of(home)
    if key is None:
        raise _no_key(url)
    files.discard_old_mirror(home)
    with remote.opened(repository, files.mirror(home), url, key, unattended) as connected:
        yield connected


def _url(home: Home) -> str:
    url = files.url(home)
    if url is None:
        raise SyncError("No remote is set up. Give one the first time: ccarchive sync URL")
    return url


def _no_key(url: str) -> WrongKeyError:
    return WrongKeyError(f"{address.shown(url)} holds an encrypted archive, and there is no key.")
