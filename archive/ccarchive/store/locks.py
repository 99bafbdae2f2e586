"""One lock per session, as a file that exists only while it is held."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ccarchive.base import system
from ccarchive.base.errors import BusyError
from ccarchive.base.home import Home
from ccarchive.base.text import file_name

_PREFIX = "key-"


def name_of(key: str) -> str:
    return f"{_PREFIX}{file_name(key)[:200]}"


@contextmanager
def holding(home: Home, name: str, patience: float) -> Iterator[None]:
    while True:
        lock = home.lock(name, patience=patience)
        with lock:
            if _is_still_there(lock):
                try:
                    yield
                finally:
                    _remove(lock.path)
                break
    if sys.platform == "win32":
        _remove(lock.path)  # possible only once nobody has it open


def held(home: Home) -> set[str]:
    """The names of the locks that are held now. Those that nobody holds are cleared away."""
    names = set()
    for entry in system.listing(home.path("locks")):
        if entry.name.startswith(_PREFIX):
            try:
                with holding(home, entry.name, patience=0):
                    pass
            except BusyError:
                names.add(entry.name)
    return names


def _is_still_there(lock: system.Lock) -> bool:
    """Not so if its last holder removed the file while this process waited for it."""
    try:
        return os.path.samestat(os.fstat(lock.descriptor), os.stat(lock.path))
    except FileNotFoundError:
        return False


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
