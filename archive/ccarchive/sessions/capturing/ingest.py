"""Storing one file's new bytes, in a single pass that also finds its compactions."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ccarchive.base import system
from ccarchive.store import frames, manifest
from ccarchive.store.framing import Framer
from ccarchive.store.manifest import POST, PRE, BoundaryPosition, FileState
from ccarchive.store.snapshots import StoredFile
from ccarchive.transcript import lines
from ccarchive.transcript.outline import Boundary, Outline

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser


class Cut(NamedTuple):
    event: str
    boundary: Boundary
    file: StoredFile


class Stored(NamedTuple):
    file: StoredFile
    cuts: list[Cut]


class Live:
    """An open file as it is to be archived, which is with any erased text masked."""

    def __init__(self, file: BinaryIO, eraser: Eraser | None) -> None:
        self.status = os.fstat(file.fileno())
        self.stat = system.fingerprint(self.status)
        self.readings = [file]
        self._masked = None
        if eraser:
            self._masked = eraser.reading(file)
            self.readings.append(self._masked)

    def has_mask_before(self, offset: int) -> bool:
        return self._masked is not None and self._masked.masked_before(offset)

    def seems_to_be(self, stored: StoredFile) -> bool:
        return self.stat is not None and self.stat == stored.state["stat"]


def store(
    framer: Framer,
    live: Live,
    previous: StoredFile | None,
    outline: Outline | None,
) -> Stored:
    generation, boundaries = 0, []
    if previous:
        state = previous.state
        grown = framer.resume(live.readings, previous.tree, state["settled"])
        if grown and live.status.st_size == state["bytes"]:
            return Stored(previous, [])
        generation = state["generation"]
        if not grown:
            generation += 1
        boundaries = [found for found in manifest.positions(state) if found.offset < framer.offset]
    with framer.expecting(live.status.st_size - framer.offset):
        return _Pass(framer, live, generation, boundaries).run(outline)


class _Pass:
    def __init__(
        self, framer: Framer, live: Live, generation: int, boundaries: list[BoundaryPosition]
    ) -> None:
        self.framer, self.live = framer, live
        self.generation, self.boundaries = generation, boundaries
        self.line_start = framer.offset
        self.moments: list[tuple[int, FileState]] = []  # each with its number of frames
        self.events: list[tuple[str, Boundary]] = []  # of the moments, in their order

    def run(self, outline: Outline | None) -> Stored:
        if outline:
            outline.seen.update(position.uuid for position in self.boundaries)
        self._read(outline)
        final = self._note_moment()
        final["stat"] = self.live.stat
        if outline and outline.open:
            if outline.finish():
                self.events.append((POST, outline.open))
            else:
                final["settled"] = self.boundaries[-1].offset
        trees = self.framer.trees([count for count, _ in self.moments])
        files = [
            StoredFile(state, tree) for (_, state), tree in zip(self.moments, trees, strict=True)
        ]
        cuts = [Cut(*event, file) for event, file in zip(self.events, files, strict=False)]
        return Stored(files[-1], cuts)

    def _read(self, outline: Outline | None) -> None:
        framer, file = self.framer, self.live.readings[-1]
        file.seek(framer.offset)
        for piece, whole in lines.pieces(file.readline, frames.MAX_BYTES):
            if outline and whole:
                ended, begun = outline.feed(piece)
                if ended or begun:
                    self._note_events(ended, begun)
            if piece.endswith(b"\n"):
                framer.add(piece)
                self.line_start = framer.offset
                continue
            framer.cut()  # so that only this unfinished line is stored again
            framer.add(piece)
            if len(piece) < frames.MAX_BYTES:
                break  # more may be arriving, and the rest of a line is no line

    def _note_events(self, ended: Boundary | None, begun: list[Boundary]) -> None:
        if ended:
            self.events.append((POST, ended))
            self._note_moment()
        for boundary in begun:
            self.events.append((PRE, boundary))
            self._note_moment()
            line = self.framer.newlines + 1
            self.boundaries.append(BoundaryPosition(boundary.uuid, self.framer.offset, line))

    def _note_moment(self) -> FileState:
        framer = self.framer
        framer.cut()
        state = FileState(
            bytes=framer.offset,
            lines=framer.newlines,
            sha256=framer.digest.hexdigest(),
            generation=self.generation,
            settled=self.line_start,
            boundaries=[manifest.position_row(position) for position in self.boundaries],
            stat=None,
        )
        if framer.offset > self.line_start:
            state["lines"] += 1
        if self.live.has_mask_before(framer.offset):
            state["erased"] = True
        self.moments.append((len(framer.frames), state))
        return state
