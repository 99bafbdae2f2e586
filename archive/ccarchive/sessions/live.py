"""Finding the live transcript that the user means."""

from __future__ import annotations

import os

from ccarchive.base.errors import AmbiguousError, NotFoundError
from ccarchive.base.home import Home, client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions import policy_file
from ccarchive.sessions.places import Places

_ADVICE = "Give a transcript's path, or use --all."


def find(home: Home, name: str, project: Project) -> str:
    """By its path, its session's id or a prefix; with no name, the project's latest."""
    path = os.path.expanduser(name)
    if os.path.exists(path):
        return os.path.abspath(path)
    found = sorted(folders.transcripts(client_folder(), name), key=os.path.getmtime, reverse=True)
    if not name:
        return _latest(home, found, project)
    found = [path for path in found if folders.session_of(path) == name] or found
    sessions = sorted(set(map(folders.session_of, found)))
    if not sessions:
        raise NotFoundError(f"There is no file or live session called {name!r}. {_ADVICE}")
    if len(sessions) > 1:
        raise AmbiguousError(repr(name), sessions)
    return found[0]


def _latest(home: Home, newest_first: list[str], project: Project) -> str:
    places = Places(policy_file.load(home))
    for path in newest_first:
        place = places.of_transcript(path)
        if not place.parent and project.is_home_of(place.project):
            return path
    raise NotFoundError(f"There is no live session of {project.root}. {_ADVICE}")
