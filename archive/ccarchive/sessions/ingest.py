"""Storing one file's new bytes, in a single pass that also finds its compactions."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import DamagedError
from ccarchive.store import frames
from ccarchive.store.manifest import POST, PRE, FileState
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile
from ccarchive.transcript import lines
from ccarchive.transcript.outline import Boundary, Outline, Position


class Cut(NamedTuple):
    event: str
    boundary: Boundary
    file: StoredFile


class Stored(NamedTuple):
    file: StoredFile
    cuts: list[Cut]


def store(
    repository: Repository,
    file: BinaryIO,
    previous: StoredFile | None,
    outline: Outline | None,
    trust_stat: bool,
) -> Stored:
    status = os.fstat(file.fileno())
    stat = system.fingerprint(status)
    if previous and trust_stat and stat and stat == previous.state["stat"]:
        return Stored(previous, [])
    writer = frames.Writer(repository)
    generation, boundaries = 0, []
    if previous:
        grown = writer.resume(file, previous.tree, previous.state["settled"])
        if grown and status.st_size == previous.state["bytes"]:
            return Stored(previous, [])
        generation = previous.state["generation"] + (not grown)
        known = map(Position._make, previous.state["boundaries"])
        boundaries = [position for position in known if position.offset < writer.offset]
    return _Pass(writer, generation, boundaries).run(file, outline, stat)


def heal(repository: Repository, file: BinaryIO, stored: StoredFile) -> None:
    """Check a file's frames while the live file can still replace them."""
    listed = frames.load(repository, stored.tree)
    damaged = {frame.blob for frame in listed}
    for frame in listed:
        with suppress(DamagedError):
            frames.stored(repository, frame)
            damaged.discard(frame.blob)
    frames.heal(repository, file, listed, damaged)


class _Pass:
    def __init__(self, writer: frames.Writer, generation: int, boundaries: list[Position]) -> None:
        self.writer, self.generation, self.boundaries = writer, generation, boundaries
        self.line_start = writer.offset

    def run(self, file: BinaryIO, outline: Outline | None, stat: str | None) -> Stored:
        cuts = []
        if outline:
            outline.seen.update(position.uuid for position in self.boundaries)
        file.seek(self.writer.offset)
        for piece, whole in lines.pieces(file.readline, frames.MAX_BYTES):
            if outline and whole:
                cuts += self._cuts_before(piece, outline)
            ends_line = piece.endswith(b"\n")
            if not ends_line:
                self.writer.cut()  # so that only this unfinished line is stored again
            self.writer.add(piece)
            if ends_line:
                self.line_start = self.writer.offset
            elif len(piece) < frames.MAX_BYTES:
                break  # more may be arriving, and the rest of a line is no line
        stored = self._as_it_stands(stat)
        if outline and (ended := outline.finish()):
            cuts.append(Cut(POST, ended, stored))
        elif outline and outline.open:
            stored.state["settled"] = self.boundaries[-1].offset
        return Stored(stored, cuts)

    def _cuts_before(self, line: bytes, outline: Outline) -> list[Cut]:
        ended, begun = outline.feed(line)
        cuts = [Cut(POST, ended, self._as_it_stands())] if ended else []
        for boundary in begun:
            cuts.append(Cut(PRE, boundary, self._as_it_stands()))
            self.boundaries.append(
                Position(boundary.uuid, self.writer.offset, self.writer.newlines + 1)
            )
        return cuts

    def _as_it_stands(self, stat: str | None = None) -> StoredFile:
        writer = self.writer
        tree = writer.tree()
        state = FileState(
            bytes=writer.offset,
            lines=writer.newlines + (writer.offset > self.line_start),
            sha256=writer.digest.hexdigest(),
            generation=self.generation,
            settled=self.line_start,
            boundaries=[list(position) for position in self.boundaries],
            stat=stat,
        )
        return StoredFile(state, tree)
