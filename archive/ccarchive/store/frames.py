"""A file as numbered, independent zstd frames. A frame's name says where in the file it ends."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from dulwich.objects import Blob

from ccarchive.base.errors import DamagedError
from ccarchive.store import compression
from ccarchive.store.objects import FILE, FOLDER, tree_of
from ccarchive.store.repository import Repository

MAX_BYTES = 8 * 1024 * 1024
_GROUP = 16  # frames per subtree, so that a snapshot rewrites one small tree
_CHECK = 32  # hex digits of the running SHA-256 kept in a name
_NAME = r"\d{7}-(\d{1,15})-(\d{1,15})-([0-9a-f]{32})\.zst"


class Frame(NamedTuple):
    start: int
    end: int
    newlines: int  # in the file up to `end`
    check: str  # of the file up to `end`
    blob: str


def load(
    repository: Repository, tree: str, memo: dict[str, list[Frame]] | None = None
) -> list[Frame]:
    """`memo` saves reading again the subtrees that many snapshots share."""
    frames: list[Frame] = []
    memo = {} if memo is None else memo
    for _, group in repository.objects.entries(tree).values():
        start = frames[-1].end if frames else 0
        if (key := f"{group} {start}") not in memo:
            memo[key] = list(_group(repository, group, start))
        frames += memo[key]
    return frames


def _group(repository: Repository, tree: str, start: int) -> Iterator[Frame]:
    for name, (_, blob) in repository.objects.entries(tree).items():
        match = re.fullmatch(_NAME, name)
        if not match or not 0 < int(match[1]) - start <= MAX_BYTES:
            raise DamagedError(f"tree {tree} holds something that is no frame")
        yield Frame(start, int(match[1]), int(match[2]), match[3], blob)
        start = int(match[1])


def stored(repository: Repository, frame: Frame) -> bytes:
    """A frame's compressed bytes, or those of the stand-in that a repair left for it."""
    try:
        return repository.objects.get(frame.blob, Blob).data
    except DamagedError:
        if stand_in := repository.read_ref(f"refs/replace/{frame.blob}"):
            return repository.objects.get(stand_in, Blob).data
        raise


def content(repository: Repository, frame: Frame) -> bytes:
    data = compression.decompress(stored(repository, frame), MAX_BYTES)
    if len(data) != frame.end - frame.start:
        raise DamagedError(f"frame {frame.blob} has the wrong length")
    return data


def read_whole(repository: Repository, frames: Sequence[Frame], sha256: str) -> Iterator[bytes]:
    """No frame is given out before the hash of the file up to its end has been checked."""
    digest = hashlib.sha256()
    for frame in frames:
        data = content(repository, frame)
        digest.update(data)
        if not digest.hexdigest().startswith(sha256 if frame is frames[-1] else frame.check):
            raise DamagedError(f"frame {frame.blob} does not match the file's SHA-256")
        yield data
    if digest.hexdigest() != sha256:
        raise DamagedError("a file does not match its SHA-256")


def read_range(
    repository: Repository, frames: Sequence[Frame], start: int, end: int
) -> Iterator[bytes]:
    for frame in frames:
        if frame.end > start and frame.start < end:
            yield content(repository, frame)[max(start - frame.start, 0) : end - frame.start]


def matching(
    file: BinaryIO, frames: Sequence[Frame]
) -> Iterator[tuple[Frame, bytes, hashlib._Hash]]:
    """The leading frames whose bytes `file` still has, with those bytes and the hash so far."""
    digest = hashlib.sha256()
    file.seek(0)
    for frame in frames:
        data = file.read(frame.end - frame.start)
        digest.update(data)
        if digest.hexdigest()[:_CHECK] != frame.check:
            return
        yield frame, data, digest


def heal(
    repository: Repository, file: BinaryIO, frames: Sequence[Frame], damaged: set[str]
) -> None:
    """Remake damaged frames from a file that provably has their bytes."""
    for frame, data, _ in matching(file, frames) if damaged else []:
        if frame.blob in damaged:
            remade = repository.objects.put_bytes(compression.compress(data))
            if remade != frame.blob:  # another zstd release compresses differently
                repository.write_ref(f"refs/replace/{frame.blob}", remade)
    repository.objects.sync()


class Writer:
    """Adds frames for a file's new bytes after the old frames that are still true."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.frames: list[Frame] = []
        self.offset = self.newlines = 0
        self.digest = hashlib.sha256()
        self._pending = bytearray()
        self._groups: set[str] = set()

    def resume(self, file: BinaryIO, tree: str, limit: int) -> bool:
        """Go on from the last line end, up to `limit`, before which `file` is as it was stored.

        Returns whether all of the stored bytes are unchanged.
        """
        old = load(self.repository, tree)
        self._groups = {group for _, group in self.repository.objects.entries(tree).values()}
        matched = reused = 0
        for matched, (frame, data, digest) in enumerate(matching(file, old), 1):
            if frame.end <= limit and data.endswith(b"\n"):
                reused, self.digest = matched, digest.copy()
                self.offset, self.newlines = frame.end, frame.newlines
        self.frames = old[:reused]
        return matched == len(old)

    def add(self, piece: bytes) -> None:
        """`piece` is a line, or at most MAX_BYTES of one."""
        if len(self._pending) + len(piece) > MAX_BYTES:
            self.cut()
        self._pending += piece
        self.offset += len(piece)
        self.newlines += piece.endswith(b"\n")

    def cut(self) -> None:
        if self._pending:
            self.digest.update(self._pending)
            blob = self.repository.objects.put_bytes(compression.compress(self._pending))
            start, check = self.offset - len(self._pending), self.digest.hexdigest()[:_CHECK]
            self.frames.append(Frame(start, self.offset, self.newlines, check, blob))
            self._pending.clear()

    def tree(self) -> str:
        """Store the file as it stands."""
        self.cut()
        groups = {}
        for first in range(0, len(self.frames), _GROUP):
            numbered = enumerate(self.frames[first : first + _GROUP], first)
            group = tree_of(
                {f"{n:07}-{f.end}-{f.newlines}-{f.check}.zst": (FILE, f.blob) for n, f in numbered}
            )
            if group.id.decode() not in self._groups:
                self._groups.add(self.repository.objects.put(group))
            groups[f"{first // _GROUP:06}"] = (FOLDER, group.id.decode())
        return self.repository.objects.put_tree(groups)[1]
