"""Release 0.1 kept a second copy of commits, trees and JSON in spare/. It is used up, then gone."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.base.system import listing
from ccarchive.base.text import file_name
from ccarchive.store.branches import Branch
from ccarchive.store.model import TYPE_NUMBERS, RawObject
from ccarchive.store.repository import Repository

FOLDER = "spare"
_MARK = b"\n\0ccarchive-spare\0\n"
_KINDS = {number: kind for kind, number in TYPE_NUMBERS.items()}


def exists(repository: Repository) -> bool:
    return os.path.isdir(os.path.join(repository.root, FOLDER))


def retire(repository: Repository) -> None:
    """Put back whatever the archive lacks, and delete the folder."""
    for folder in _folders(repository):
        for entry in listing(folder):
            name = os.path.relpath(entry.path, os.path.join(repository.root, FOLDER))
            branch = Branch.from_ref("refs/heads/" + name.replace(os.sep, "/"))
            if branch:
                with repository.writing(branch.key):
                    use_up(repository, branch)
    system.remove_tree(os.path.join(repository.root, FOLDER))


def use_up(repository: Repository, branch: Branch) -> None:
    """The caller holds the branch's lock."""
    path = os.path.join(repository.root, FOLDER, branch.name)
    items, spare_tip = _read(path)
    lacking = [item for item in items if not repository.objects.is_sound(item.id)]
    for item in lacking:
        repository.objects.write(item)
    if lacking:
        repository.objects.sync()
    tip = None
    with suppress(DamagedError):
        tip = repository.tip(branch)
    if spare_tip and not (tip and repository.objects.is_sound(tip)):
        repository.move(branch, spare_tip)
    system.remove(path)


def discard(repository: Repository, key: str) -> None:
    for folder in _folders(repository):
        system.remove(os.path.join(folder, file_name(key)))


def _folders(repository: Repository) -> list[str]:
    found = []
    for kind in listing(os.path.join(repository.root, FOLDER)):
        found += [origin.path for origin in listing(kind.path)]
    return found


def _read(path: str) -> tuple[list[RawObject], str | None]:
    """The objects, and the newest tip."""
    items, tip = [], None
    with suppress(FileNotFoundError):
        for entry in system.read_file(path).split(_MARK):
            try:
                body = zlib.decompress(entry)
            except zlib.error:
                continue
            tip, position = body[:40].decode(), 40
            while position < len(body):
                start = position + 5
                end = start + int.from_bytes(body[position + 1 : start])
                items.append(RawObject(_KINDS[body[position]], body[start:end]))
                position = end
    return items, tip
