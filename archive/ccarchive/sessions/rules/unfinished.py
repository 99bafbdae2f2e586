"""Word left for the next run, in case a `forget` is killed before the bytes are gone.

Every command looks for it, so it loads none of the store.
"""

from __future__ import annotations

from collections.abc import Iterable

from ccarchive.base import system
from ccarchive.base.home import Home
from ccarchive.base.text import file_name, from_file_name

_FOLDER = "state/forgetting"


def begin(home: Home, keys: Iterable[str]) -> None:
    for key in keys:
        home.save(f"{_FOLDER}/{file_name(key)}", key, durable=True)


def listed(home: Home) -> set[str]:
    names = [entry.name for entry in system.listing(home.path(_FOLDER))]
    return {from_file_name(name) for name in names if "." not in name}


def end(home: Home, keys: Iterable[str]) -> None:
    for key in keys:
        system.remove(home.path(_FOLDER, file_name(key)))
