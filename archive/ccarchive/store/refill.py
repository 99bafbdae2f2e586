"""Making a file's damaged frames and trees again, from a live file that provably has its bytes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO

from ccarchive.base.errors import DamagedError
from ccarchive.store import compression, frames, snapshots
from ccarchive.store.branches import Branch
from ccarchive.store.frames import Frame
from ccarchive.store.framing import Framer
from ccarchive.store.model import BLOB, RawObject
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile

# Given a file's name: the ways to read the live one, if any. They stay open while the stack does.
Readings = Callable[[str, ExitStack], Sequence[BinaryIO]]


def mended_tip(repository: Repository, branch: Branch, readings: Readings) -> str | None:
    """Mostly the tip as it is, since the same bytes make the same objects. Another zstd release
    compresses differently, and then the snapshots are written anew."""
    refill = _Refill(repository, readings)
    parent = None
    for snapshot in reversed(list(snapshots.history(repository, branch))):
        if snapshot.is_readable():
            files = {name: refill.mended(name, file) for name, file in snapshot.files.items()}
            parent = snapshots.rewritten(snapshot, parent, snapshot.manifest, files)
        else:
            parent = repository.objects.recommit(snapshot.commit, snapshot.tree, parent)
    return parent


class _Refill:
    def __init__(self, repository: Repository, readings: Readings) -> None:
        self.repository, self.readings = repository, readings
        self._trees: dict[str, str] = {}  # old to new, and likewise:
        self._blobs: dict[str, str] = {}
        self._previous: dict[str, StoredFile] = {}

    def mended(self, name: str, file: StoredFile) -> StoredFile:
        if file.tree not in self._trees:
            try:
                self._trees[file.tree] = self._with_frames_remade(name, file.tree)
            except DamagedError:
                self._trees[file.tree] = self._stored_again(name, file) or file.tree
        self._previous[name] = StoredFile(file.state, self._trees[file.tree])
        return self._previous[name]

    def _with_frames_remade(self, name: str, tree: str) -> str:
        listed = frames.load(self.repository, tree)
        damaged = set()
        for frame in listed:
            if frame.blob not in self._blobs:
                self._blobs[frame.blob] = frame.blob
                if not self.repository.objects.is_sound(frame.blob):
                    damaged.add(frame)
        if damaged:
            self._remake(name, listed, damaged)
        remade = [frame._replace(blob=self._blobs[frame.blob]) for frame in listed]
        if remade == listed:
            return tree
        return frames.put_tree(self.repository, remade)

    def _remake(self, name: str, listed: list[Frame], damaged: set[Frame]) -> None:
        for frame in damaged:
            with suppress(DamagedError):  # an older release may have left a stand-in
                self._put(frame, frames.content(self.repository, frame))
        with ExitStack() as closing:
            for frame, data, _ in frames.matching(self.readings(name, closing), listed):
                if frame in damaged:
                    self._put(frame, data)

    def _put(self, frame: Frame, data: bytes) -> None:
        for compress in compression.WAYS:
            blob = RawObject(BLOB, compress(data))
            if blob.id == frame.blob:
                break
        self._blobs[frame.blob] = self.repository.objects.write(blob)

    def _stored_again(self, name: str, file: StoredFile) -> str | None:
        """As the capture did it: on from the version before."""
        framer, size = Framer(self.repository), file.state["bytes"]
        with ExitStack() as closing:
            readings = self.readings(name, closing)
            if not readings:
                return None
            previous = self._previous.get(name)
            with suppress(DamagedError):
                if previous:
                    framer.resume(readings, previous.tree, min(previous.state["settled"], size))
            live = readings[-1]
            live.seek(framer.offset)
            while piece := live.readline(min(size - framer.offset, frames.MAX_BYTES)):
                if not piece.endswith(b"\n"):
                    framer.cut()
                framer.add(piece)
        framer.cut()
        if framer.digest.hexdigest() != file.state["sha256"]:
            return None
        return framer.trees([len(framer.frames)])[0]
