"""The one rule for which archived sessions a folder, or a project's name, stands for."""

from __future__ import annotations

import os
from typing import NamedTuple

from ccarchive.base import projects
from ccarchive.base.errors import AmbiguousError, NotFoundError
from ccarchive.base.patterns import Pattern, native
from ccarchive.base.projects import Project
from ccarchive.base.system import comparable
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.rules.policy import Policy


class Selection(NamedTuple):
    folder: str  # what the name was taken to mean: a folder, or a pattern of `exclude`
    entries: list[Entry]
    projects: list[Project]  # those that it holds whole, and so the owners of pins


def select(policy: Policy, name: str, entries: list[Entry]) -> Selection:
    """`name` is a folder (it need not exist any more), a pattern of `exclude`, or a project's name
    as `log` prints it. Never a guess: a name that fits nothing, or two things, is an error."""
    path = os.path.abspath(native(name))
    readings = []
    if name in policy.config["exclude"]:
        readings.append(_under(policy, Pattern(name), entries))
    else:
        readings.append(_under(policy, Pattern(path, literal=True), entries))
        readings += _called(name, entries)
    meant: list[Selection] = []
    for reading in readings:
        is_new = all(reading.entries != known.entries for known in meant)
        if reading.entries and is_new:
            meant.append(reading)
    if len(meant) > 1:
        raise AmbiguousError(repr(name), [reading.folder for reading in meant])
    if meant:
        return meant[0]
    if readings[0].projects:
        return readings[0]
    if os.path.isdir(path):
        root = projects.around(path).root
        raise NotFoundError(f"No archived session ran under {path}. Its project is {root}.")
    raise NotFoundError(
        f"No archived project is called {name!r}, and there is no such folder. "
        "`ccarchive log --all` lists the projects."
    )


def _called(name: str, entries: list[Entry]) -> list[Selection]:
    wanted = comparable(name.strip())
    roots = set()
    for entry in entries:
        project = entry.project
        if project.root and comparable(project.name) == wanted:
            roots.add(project.root)
    found = []
    for root in sorted(roots):
        # A name means one project, and not the others that lie in its folder.
        project = _project_at(root) or Project(root, "", root)
        own = [entry for entry in entries if entry.is_in(project)]
        found.append(Selection(root, own, [project]))
    return _without_parts(found)


def _without_parts(readings: list[Selection]) -> list[Selection]:
    """A project's folder here and its folder on another machine are one project."""
    whole = []
    for reading in readings:
        tips = {entry.branch for entry in reading.entries}
        if not any(tips < {entry.branch for entry in other.entries} for other in readings):
            whole.append(reading)
    return whole


def _under(policy: Policy, pattern: Pattern, entries: list[Entry]) -> Selection:
    places = {entry.branch: policy.places.of_entry(entry) for entry in entries}
    held = {}
    for root in {pattern.path, *(place.project.root for place in places.values())}:
        if os.path.isabs(root) and pattern.holds(root):
            project = _project_at(root)
            if project:
                held[project.root] = project
    chosen = []
    for entry in entries:
        place = places[entry.branch]
        at_home = any(project.is_home_of(place.project, entry.foreign) for project in held.values())
        if at_home or policy.places.lies_under(place, pattern, in_doubt=False):
            chosen.append(entry)
    for entry in chosen:
        project = places[entry.branch].project
        if pattern.holds(project.root):
            held.setdefault(project.root, project)
    return Selection(pattern.path, chosen, list(held.values()))


def _project_at(folder: str) -> Project | None:
    """The project whose top is this very folder."""
    if os.path.isdir(folder):
        project = projects.around(folder)
        if project.root == os.path.realpath(folder):
            return project
    return None
