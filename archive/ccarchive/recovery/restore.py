"""Extracting a snapshot, byte for byte."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ccarchive.base import projects, system
from ccarchive.base.errors import BadInputError, DamagedError
from ccarchive.base.long_paths import reachable
from ccarchive.base.text import file_name
from ccarchive.claude import folders
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.store.manifest import MAIN
from ccarchive.store.snapshots import StoredFile, StoredSnapshot


def to_disk(chosen: Snapshot, target: str | None, force: bool = False) -> list[str]:
    """Write the transcript, and its side files in a folder beside it. Returns the paths."""
    snapshot = chosen.thread.tip
    path = _transcript_path(chosen, target)
    beside = {}
    if chosen.thread.file == MAIN:
        folder = _side_folder(path)
        beside = {_inside(folder, name): file for name, file in side_files(snapshot).items()}
    if target is not None:
        require_free(path, force)
    else:
        # The archive's own copy may be there from an earlier restore.
        require_free(path, force or chosen.is_joined, chosen.sha256)
    for side_path, file in beside.items():
        require_free(side_path, force, file.state["sha256"])
    if chosen.is_joined:
        write(path, chosen.read())
    else:
        write(path, snapshot.read(chosen.thread.stored))
    for side_path, file in beside.items():
        write(side_path, snapshot.read(file))
    return [path, *beside]


def require_free(path: str, force: bool, unless_sha256: str = "") -> None:
    if not os.path.lexists(reachable(path)):
        return
    if not os.path.isfile(reachable(path)):
        raise BadInputError(f"{path} is not a regular file. Choose another path, or use `-o -`.")
    if not force and (not unless_sha256 or system.sha256_of(path) != unless_sha256):
        raise BadInputError(f"{path} exists. Choose another path with -o, or add --force.")


def require_drive(path: str) -> None:
    top = projects.upwards(path)[-1]
    if not os.path.isdir(top):
        raise BadInputError(f"{path} cannot be written: there is no drive {top}.")


def names_folder(target: str) -> bool:
    return os.path.isdir(target) or target.endswith(("/", os.sep))


def side_files(snapshot: StoredSnapshot) -> dict[str, StoredFile]:
    for name in snapshot.side_files:
        if not folders.is_side_name(name):
            raise DamagedError(
                f"snapshot {snapshot.id[:8]} names a file outside the session: {name!r}"
            )
    return snapshot.side_files


def write(path: str, chunks: Iterable[bytes]) -> None:
    require_drive(path)
    system.make_private_folders(os.path.dirname(path))
    system.write_file(path, chunks)


def _transcript_path(chosen: Snapshot, target: str | None) -> str:
    session = file_name(chosen.session)
    name = f"{session}.jsonl"
    if chosen.agent:
        name = f"agent-{file_name(chosen.agent)}.jsonl"
    if target is None:
        chosen.home.create()
        return chosen.home.path("restored", session, chosen.id[:10], name)
    if names_folder(target):
        return os.path.abspath(os.path.join(target, name))
    return os.path.abspath(target)


def _side_folder(transcript: str) -> str:
    stem, extension = os.path.splitext(transcript)
    if extension:
        return stem
    return f"{transcript}.files"


def _inside(folder: str, name: str) -> str:
    path = os.path.join(folder, *name.split("/"))
    expected = os.path.join(os.path.realpath(os.path.dirname(folder)), os.path.basename(folder))
    if not os.path.realpath(os.path.dirname(path)).startswith(expected + os.sep):
        raise BadInputError(f"{path} lies behind a link that leads elsewhere. Choose another path.")
    return path
