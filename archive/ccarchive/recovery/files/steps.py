"""The marks of one file, across sessions and subagents, once each and in order."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccarchive.recovery.files.index import Index
from ccarchive.recovery.files.marks import BACKUP, Mark
from ccarchive.recovery.files.places import absolute
from ccarchive.sessions.session import Session
from ccarchive.store.manifest import MAIN, agent_of
from ccarchive.transcript import titles


class Step(NamedTuple):
    order: str  # its time, but never earlier than that of the step before it in its transcript
    path: str  # as it was recorded
    session: Session
    file: str
    mark: Mark
    held_by: tuple[str, ...] = ()  # its session, and those that have a copy of it


def steps_of(index: Index, holders: Sequence[tuple[Session, str]]) -> list[Step]:
    """`holders` are the sessions that tell of the file, each with the path that it recorded."""
    copies: dict[tuple[str, str, int], list[Step]] = {}
    for session, path in holders:
        repeats: Counter[str] = Counter()
        for step in _in_session(index, session, path):
            identity = step.mark.identity
            repeats[identity] += 1
            copies.setdefault((path, identity, repeats[identity]), []).append(step)
    steps = []
    for same in copies.values():
        original = min(same, key=lambda step: (step.mark.copied, step.session.active))
        steps.append(original._replace(held_by=tuple(step.session.id for step in same)))
    return sorted(steps, key=lambda s: (s.order, s.mark.tool != BACKUP, s.mark.result.line))


def request_for(index: Index, step: Step) -> str:
    """What the user last said. A bare "yes" is given with the request before it."""
    if agent_of(step.file):
        requests = index.marks(step.session)[MAIN].requests
        count = bisect_right(requests, step.mark.call.time, key=lambda r: r.place.time)
    else:
        requests = index.marks(step.session)[step.file].requests
        count = bisect_right(requests, step.mark.call.line, key=lambda r: r.place.line)
    said = [request.text for request in requests[:count]]
    if not said:
        return ""
    if titles.is_vague(said[-1]):
        for earlier in reversed(said[:-1]):
            if not titles.is_vague(earlier):
                return f"{said[-1]} (after: {earlier})"
    return said[-1]


def _in_session(index: Index, session: Session, path: str) -> Iterator[Step]:
    backed_up_as = _backup_paths(index, session, path)
    for file, scanned in index.marks(session).items():
        order = ""
        for mark in scanned.marks:
            if mark.tool != BACKUP and mark.path == path:
                order = max(order, mark.result.time)
                yield Step(order, path, session, file, mark)
            elif mark.tool == BACKUP and mark.path in backed_up_as:
                # Its row is written out of order, so that only its time places it.
                yield Step(mark.result.time, path, session, file, mark)


def _backup_paths(index: Index, session: Session, path: str) -> set[str]:
    """A backup's path is relative to the folder in which that part of the session was begun."""
    changed, name = index.summaries[session].changed, path.rpartition("/")[2]
    found = set()
    for scanned in index.marks(session).values():
        found |= {m.path for m in scanned.marks if m.tool == BACKUP and m.path.endswith(name)}
    return {named for named in found if _meant(named, session.project.launch, changed) == [path]}


def _meant(named: str, launch: str, changed: list[str]) -> list[str]:
    beside_launch = absolute(named, launch)
    if beside_launch in changed:
        return [beside_launch]
    ending = "/" + named.replace("\\", "/")
    return [path for path in changed if path.endswith(ending)]
