"""Extracting a snapshot, byte for byte."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ccarchive.base import system
from ccarchive.base.errors import BadInputError, DamagedError
from ccarchive.base.text import file_name
from ccarchive.claude import folders
from ccarchive.sessions.snapshot import Snapshot
from ccarchive.store.manifest import MAIN
from ccarchive.store.snapshots import StoredFile, StoredSnapshot


def to_disk(chosen: Snapshot, target: str | None, force: bool = False) -> list[str]:
    """Write the transcript, and its side files in a folder beside it. Returns the paths."""
    thread = chosen.thread
    snapshot, session = thread.tip, file_name(thread.session)
    name = f"agent-{file_name(thread.agent)}.jsonl" if thread.agent else f"{session}.jsonl"
    if target is None:
        snapshot.repository.home.create()
        path = snapshot.repository.home.path("restored", session, snapshot.id[:10], name)
    elif os.path.isdir(target) or target.endswith(("/", os.sep)):
        path = os.path.abspath(os.path.join(target, name))
    else:
        path = os.path.abspath(target)
    wanted = {path: snapshot.files[thread.file]}
    if thread.file == MAIN:
        stem, extension = os.path.splitext(path)
        beside = stem if extension else f"{path}.files"
        for side, file in side_files(snapshot).items():
            wanted[_inside(beside, side)] = file
    for found, file in wanted.items():
        if os.path.lexists(found) and not os.path.isfile(found):
            raise BadInputError(
                f"{found} is not a regular file. Choose another path, or use `-o -`."
            )
        if found == path and target is None and chosen.is_joined:
            continue  # the archive's own copy, from an earlier restore
        named = found == path and target is not None
        if (
            os.path.exists(found)
            and not force
            and (named or system.sha256_of(found) != file.state["sha256"])
        ):
            raise BadInputError(f"{found} exists. Choose another path with -o, or add --force.")
    for found, file in wanted.items():
        if found == path and chosen.is_joined:
            write(found, chosen.read())
        else:
            write(found, snapshot.read(file))
    return list(wanted)


def side_files(snapshot: StoredSnapshot) -> dict[str, StoredFile]:
    for name in snapshot.side_files:
        if not folders.is_side_name(name):
            raise DamagedError(
                f"snapshot {snapshot.id[:8]} names a file outside the session: {name!r}"
            )
    return snapshot.side_files


def write(path: str, chunks: Iterable[bytes]) -> None:
    system.make_private_folders(os.path.dirname(path))
    system.write_file(path, chunks)


def _inside(folder: str, name: str) -> str:
    path = os.path.join(folder, *name.split("/"))
    expected = os.path.join(os.path.realpath(os.path.dirname(folder)), os.path.basename(folder))
    if not os.path.realpath(os.path.dirname(path)).startswith(expected + os.sep):
        raise BadInputError(f"{path} lies behind a link that leads elsewhere. Choose another path.")
    return path
