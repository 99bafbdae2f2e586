"""Writing a session's files under a new id, where Claude Code looks for them."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator

from ccarchive.base import system
from ccarchive.claude import folders
from ccarchive.recovery import restore
from ccarchive.recovery.point import Point
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.transcript import backups, lines
from ccarchive.transcript.records import Record

# The copy gets a title of its own, and has no earlier versions.
_LEFT_BEHIND = ("custom-title.json", "superseded/")
_SEPARATOR = rb"(?:/|\\\\)"
_ORDINARY_MODE = 0o644


def write_copy(thread: ArchivedThread, point: Point, path: str, folder: str, title: str) -> None:
    """The transcript comes last, so that Claude Code never finds half a session."""
    snapshot = thread.tip
    paths = _SidePaths(snapshot, path)
    modes = _backup_modes(thread, folder)
    for name, file in restore.side_files(snapshot).items():
        target = folders.side_path(path, name)
        if name.startswith(_LEFT_BEHIND) or os.path.lexists(target):
            continue
        chunks = snapshot.read(file)
        if name.startswith("subagents/") and name.endswith(".jsonl"):
            chunks = paths.redirected(chunks)
        system.make_private_folders(os.path.dirname(target))
        system.write_file(target, chunks, mode=modes.get(name, 0o600))
    # `cwd` tells a later capture the project, should the copy be in another folder.
    session = folders.session_of(path)
    naming = {"type": "custom-title", "customTitle": title, "sessionId": session, "cwd": folder}
    body = _relinked(_up_to(thread.read_with_history(), point.line), point.mended)
    last_row = json.dumps(naming, separators=(",", ":")).encode()
    restore.write(path, _ending_with(paths.redirected(body), last_row))


def _backup_modes(thread: ArchivedThread, folder: str) -> dict[str, int]:
    """/rewind gives a file the mode of its backup, which the archive does not hold."""
    modes: dict[str, int] = {}
    if not any(name.startswith("file-history/") for name in thread.side_files()):
        return modes
    transcript = thread.transcript()
    for raw in lines.split(transcript.read(0, transcript.size)):
        if raw is None or backups.ROW_MARK not in raw[:100]:
            continue
        for data in lines.parse(raw)[0]:
            for backup in backups.named_in(data):
                if backup.side_file not in modes:
                    modes[backup.side_file] = _mode_of(os.path.join(folder, backup.path))
    return modes


def _mode_of(path: str) -> int:
    try:
        return stat.S_IMODE(os.stat(path).st_mode) & 0o777 | 0o600
    except (OSError, ValueError):
        return _ORDINARY_MODE


def _up_to(chunks: Iterable[bytes], line: int | None) -> Iterator[bytes]:
    if line is None:
        yield from chunks
        return
    for chunk in chunks:
        whole_lines = chunk.count(b"\n")
        if whole_lines >= line:
            yield b"\n".join(chunk.split(b"\n", line)[:line]) + b"\n"
            return
        line -= whole_lines
        yield chunk


def _relinked(chunks: Iterable[bytes], parents: dict[Record, str]) -> Iterator[bytes]:
    if not parents:
        yield from chunks
        return
    first = 1
    for chunk in chunks:
        rows = chunk.split(b"\n")
        for record, parent in parents.items():
            if first <= record.line < first + len(rows):
                index = record.line - first
                rows[index] = _with_parent(rows[index], record.parent, parent)
        first += len(rows) - 1
        yield b"\n".join(rows)


def _with_parent(row: bytes, old: str, new: str) -> bytes:
    link = re.search(rb'"parentUuid": ?(%s)' % re.escape(json.dumps(old).encode()), row)
    if not link:
        return row
    return row[: link.start(1)] + json.dumps(new or None).encode() + row[link.end(1) :]


def _ending_with(chunks: Iterable[bytes], row: bytes) -> Iterator[bytes]:
    last = b"\n"
    for chunk in chunks:
        last = chunk or last
        yield chunk
    if not last.endswith(b"\n"):
        yield b"\n"
    yield row + b"\n"


class _SidePaths:
    """Points the paths of spilled tool results, images and uploads at the copy's own."""

    def __init__(self, snapshot: StoredSnapshot, copy: str) -> None:
        self._kinds = {name.partition("/")[0] for name in snapshot.side_files}
        self._session, self._copy = snapshot.branch.key, copy
        self._spill_folders = {_escaped(os.path.splitext(snapshot.manifest["source"])[0])}

    def redirected(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if "tool-results" in self._kinds and b"tool-results" in chunk:
                chunk = self._with_own_spills(chunk)
            for kind in self._kinds & {"image-cache", "uploads"}:
                chunk = self._with_own_id(chunk, kind)
            yield chunk

    def _with_own_spills(self, chunk: bytes) -> bytes:
        """A fork's early results lie in the folder of the session that it came from."""
        named = rb'(?:"persistedOutputPath": ?"|output saved to: )([^"\n]{1,1000}?)%stool-results'
        self._spill_folders.update(re.findall(named % _SEPARATOR, chunk))
        old = b"|".join(map(re.escape, sorted(self._spill_folders, key=len, reverse=True)))
        new = _escaped(os.path.join(os.path.splitext(self._copy)[0], "tool-results", ""))
        pattern = rb"(?:%s)%stool-results%s" % (old, _SEPARATOR, _SEPARATOR)
        return re.sub(pattern, lambda _: new, chunk)

    def _with_own_id(self, chunk: bytes, kind: str) -> bytes:
        old, new = _escaped(self._session), _escaped(folders.session_of(self._copy))
        pattern = rb"(%s%s)%s" % (kind.encode(), _SEPARATOR, re.escape(old))
        return re.sub(pattern, lambda found: found[1] + new, chunk)


def _escaped(path: str) -> bytes:
    return json.dumps(path, ensure_ascii=False)[1:-1].encode(errors="backslashreplace")
