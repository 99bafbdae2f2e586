"""Holding a rebuilt file against the part of it that the model was shown."""

from __future__ import annotations

from typing import NamedTuple

_ANCHOR = 3


class Sighting(NamedTuple):
    """Some or all lines of a file as the model was shown them: with LF, and no byte order mark."""

    path: str
    lines: dict[int, str]  # by their numbers
    total: int | None = None
    shows_all_changes: bool = False

    @property
    def whole(self) -> str | None:
        if len(self.lines) != self.total or 1 not in self.lines:
            return None
        return "\n".join(self.lines.values())


def agrees(text: str, sighting: Sighting) -> bool:
    lines = text.split("\n")
    if sighting.total not in (None, len(lines)):
        return False
    return all(lines[number - 1 : number] == [line] for number, line in sighting.lines.items())


def mended(text: str, sighting: Sighting) -> str | None:
    """`text` with an outside change put in, if what was shown accounts for the difference."""
    if sighting.total is None and not sighting.shows_all_changes:
        return None
    lines = text.split("\n")
    for start, shown in _runs(sighting.lines):
        if start > 0 and lines[start : start + 1] != shown[:1]:
            return None
        end = _end_of(lines, start, shown, sighting.total)
        if end is None:
            return None
        lines[start:end] = shown
    return "\n".join(lines)


def _runs(lines: dict[int, str]) -> list[tuple[int, list[str]]]:
    """Each stretch of consecutive lines, with the index of its first."""
    runs: list[tuple[int, list[str]]] = []
    for number, line in lines.items():
        if not runs or number - 1 not in lines:
            runs.append((number - 1, []))
        runs[-1][1].append(line)
    return runs


def _end_of(lines: list[str], start: int, shown: list[str], total: int | None) -> int | None:
    """Where in `lines` the stretch ends that has become `shown`."""
    unchanged_end, tail = start + len(shown), shown[-_ANCHOR:]
    if unchanged_end == total:
        return len(lines)
    candidates = list(range(start, len(lines) + 1))
    if total is not None:
        candidates, tail = [unchanged_end + len(lines) - total], shown[-1:]
    fitting = [end for end in candidates if end > start and lines[end - len(tail) : end] == tail]
    return min(fitting, key=lambda end: abs(end - unchanged_end), default=None)
