"""The rows in which Claude Code lists the copies that it keeps of files, for /rewind."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ccarchive.transcript.lines import Json, mapping, string

ROW_MARK = b'"file-history-'


class Backup(NamedTuple):
    path: str  # relative to the launch folder, if the file lies in it
    side_file: str  # empty if the file did not exist
    time: str
    is_first: bool  # taken just before the first change, and not at the start of a turn


def named_in(data: Json) -> Iterator[Backup]:
    if data.get("type") == "file-history-delta":
        listed = {string(data.get("trackingPath")): data.get("backup")}
    elif data.get("type") == "file-history-snapshot":
        listed = mapping(mapping(data.get("snapshot")).get("trackedFileBackups"))
    else:
        return
    for path, entry in listed.items():
        name = string(mapping(entry).get("backupFileName"))
        if name:
            name = f"file-history/{name}"
        time, version = string(mapping(entry).get("backupTime")), mapping(entry).get("version")
        yield Backup(string(path), name, time, version == 1)
