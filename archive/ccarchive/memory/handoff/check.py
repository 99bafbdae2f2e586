"""Are a handoff's files still as it recorded them? Runs nothing, and reads only the project."""

from __future__ import annotations

import os
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.memory.handoff import reading
from ccarchive.memory.handoff.form import File, Handoff, Test
from ccarchive.memory.handoff.reading import InvalidHandoffError

VALID, CHANGED, MISSING, INVALID = "valid", "changed-file", "missing-file", "invalid-handoff"
_WORST_FIRST = (INVALID, MISSING, CHANGED, VALID)


class Result(NamedTuple):
    verdict: str
    files: list[tuple[str, str]]  # path and verdict
    handoff: Handoff | None
    error: InvalidHandoffError | None = None

    @property
    def complaint(self) -> str:
        return str(self.error or "")

    @property
    def tests(self) -> list[Test]:
        if self.handoff is None:
            return []
        return self.handoff.tests


def check_file(path: str, root: str) -> Result:
    try:
        return check(reading.load(path), root)
    except InvalidHandoffError as error:
        return Result(INVALID, [], None, error)


def check(handoff: Handoff, root: str) -> Result:
    files = [(file.path, _verdict(file, root)) for file in handoff.files]
    verdict = min((found for _, found in files), key=_WORST_FIRST.index, default=VALID)
    for file, (_, found) in zip(handoff.files, files, strict=True):
        if found == INVALID:
            error = InvalidHandoffError(file.field, f"must lie inside {root}")
            return Result(verdict, files, handoff, error)
    return Result(verdict, files, handoff)


def is_inside(root: str, path: str) -> bool:
    """Also after following links."""
    if not path or "\0" in path:
        return False
    root = os.path.realpath(root)
    return os.path.realpath(_joined(root, path)).startswith(os.path.join(root, ""))


def sha256_of(root: str, path: str) -> str | None:
    """None unless there is a regular file that can be read."""
    try:
        return system.sha256_of(_joined(root, path))
    except OSError:
        return None


def _joined(root: str, path: str) -> str:
    return os.path.join(root, path.replace("\\", "/"))


def _verdict(file: File, root: str) -> str:
    if not is_inside(root, file.path):
        return INVALID
    found = sha256_of(root, file.path)
    if found is None:
        return MISSING
    if found != file.sha256:
        return CHANGED
    return VALID
