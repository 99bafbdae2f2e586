"""A file as numbered, independent zstd frames. A frame's name says where in the file it ends."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from ccarchive.base.errors import DamagedError
from ccarchive.store import compression, model
from ccarchive.store.model import FILE, FOLDER
from ccarchive.store.repository import Repository

MAX_BYTES = 8 * 1024 * 1024
STAND_INS = "refs/replace"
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
    if memo is None:
        memo = {}
    start = 0
    for _, group in repository.objects.entries(tree).values():
        key = f"{group} {start}"
        if key not in memo:
            memo[key] = list(_group(repository, group, start))
        frames += memo[key]
        start = length(frames)
    return frames


def length(frames: Sequence[Frame]) -> int:
    if not frames:
        return 0
    return frames[-1].end


def check_of(digest: hashlib._Hash) -> str:
    return digest.hexdigest()[:_CHECK]


def _group(repository: Repository, tree: str, start: int) -> Iterator[Frame]:
    for name, (_, blob) in repository.objects.entries(tree).items():
        match = re.fullmatch(_NAME, name)
        if not match or not 0 < int(match[1]) - start <= MAX_BYTES:
            raise DamagedError(f"tree {tree} holds something that is no frame")
        yield Frame(start, int(match[1]), int(match[2]), match[3], blob)
        start = int(match[1])


def stored(repository: Repository, frame: Frame) -> bytes:
    """A frame's compressed bytes, or those of the stand-in that an older release left for it."""
    try:
        return repository.objects.blob(frame.blob)
    except DamagedError:
        stand_in = repository.read_ref(f"{STAND_INS}/{frame.blob}")
        if stand_in is None:
            raise
        return repository.objects.blob(stand_in)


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
        ends_wrong = frame is frames[-1] and digest.hexdigest() != sha256
        if ends_wrong or check_of(digest) != frame.check:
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
    readings: Sequence[BinaryIO], frames: Sequence[Frame]
) -> Iterator[tuple[Frame, bytes, hashlib._Hash]]:
    """The leading frames whose bytes a file still has, with those bytes and the hash so far.

    `readings` are the ways to read that file, the cheapest first: as it is, and masked.
    """
    digest = hashlib.sha256()
    for frame in frames:
        for file in readings:
            file.seek(frame.start)
            data = file.read(frame.end - frame.start)
            extended = digest.copy()
            extended.update(data)
            if check_of(extended) == frame.check:
                break
        else:
            return
        digest = extended
        yield frame, data, digest


def store(repository: Repository, data: bytes) -> str:
    return repository.objects.put_bytes(compression.compress(data))


def put_tree(repository: Repository, frames: Sequence[Frame]) -> str:
    return put_trees(repository, frames, [len(frames)], known=())[0]


def put_trees(
    repository: Repository, frames: Sequence[Frame], counts: Sequence[int], known: Container[str]
) -> list[str]:
    """The tree of the file as it was after each of these numbers of frames.

    Subtrees that are `known` to be stored are not written again.
    """
    groups: dict[tuple[int, int], str] = {}
    trees = []
    for count in counts:
        entries = {}
        for first in range(0, count, _GROUP):
            span = (first, min(first + _GROUP, count))
            if span not in groups:
                group = _group_tree(frames, *span)
                groups[span] = group.id
                if group.id not in known:
                    repository.objects.write(group)
            entries[f"{first // _GROUP:06}"] = (FOLDER, groups[span])
        trees.append(repository.objects.put_tree(entries)[1])
    return trees


def subtrees(frames: Sequence[Frame]) -> set[str]:
    """The ids of the full subtrees, which a longer file shares."""
    firsts = range(0, len(frames) - _GROUP + 1, _GROUP)
    return {_group_tree(frames, first, first + _GROUP).id for first in firsts}


def _group_tree(frames: Sequence[Frame], first: int, end: int) -> model.RawObject:
    entries = {}
    for number in range(first, end):
        frame = frames[number]
        entries[f"{number:07}-{frame.end}-{frame.newlines}-{frame.check}.zst"] = (FILE, frame.blob)
    return model.encode_tree(entries)
