"""Tying a project's sessions to its new folder, where nothing recorded does."""

from __future__ import annotations

import os
from typing import NamedTuple

from ccarchive.base import projects
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.patterns import Pattern, native
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import moves, selection
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy


class Relocation(NamedTuple):
    old: str
    new: str
    sessions: int


def relocate(home: Home, old_name: str, new_name: str) -> Relocation:
    new = os.path.realpath(native(new_name))
    if not os.path.isdir(new):
        raise NotFoundError(f"There is no folder {new}. Give the old place first, then the new.")
    new = projects.around(new).root
    old = _former_folder(Policy(home), old_name)
    if old == new:
        raise BadInputError(f"The sessions of {old_name} belong to {new} already.")
    below = Pattern(old, literal=True)
    if below.holds(new):
        raise BadInputError(f"{new} lies inside {old}. Name the project's own former folder.")
    sessions = {entry.session for entry in catalog.load(home) if below.holds(entry.project.root)}
    moves.record(home, old, new)
    return Relocation(old, new, len(sessions))


def _former_folder(policy: Policy, name: str) -> str:
    """A project that is excluded, or not yet imported, has no archived session to show."""
    entries = catalog.load(policy.home)
    if any(entry.project.root == name for entry in entries):
        return name  # as another operating system spells it
    path = os.path.realpath(native(name))
    has_live_sessions = os.path.isdir(os.path.dirname(folders.transcript_path(path, "")))
    if has_live_sessions or policy.excludes(Place("", Project(path, "", path), "")):
        return path
    return os.path.realpath(selection.select(policy, name, entries).folder)
