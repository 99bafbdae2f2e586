"""Finding the live transcript that the user means, and archiving it."""

from __future__ import annotations

import os
from contextlib import suppress

from ccarchive.base import config, health
from ccarchive.base.errors import AmbiguousError, BadInputError, NotFoundError
from ccarchive.base.home import Home, client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions.capturing.capture import Outcome, Request, capture
from ccarchive.sessions.rules import policy_file
from ccarchive.sessions.rules.places import Places
from ccarchive.store.repository import Repository

_ADVICE = "Give a transcript's path, or use --all."


def find(home: Home, name: str, project: Project) -> str:
    """By its path, its session's id or a prefix; with no name, the project's latest."""
    path = os.path.expanduser(name)
    if os.path.exists(path):
        return _as_spelt_on_disk(os.path.abspath(path))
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


def archive(home: Home, path: str, by_name: bool) -> Outcome:
    request = Request(path, "manual", by_name=by_name, audit=True)
    outcome = capture(Repository(home), config.load(home), request)
    session = folders.session_of(path)
    if outcome.status == "excluded":
        raise BadInputError(
            f"{path} is of an excluded project. See `ccarchive config get exclude`."
        )
    if outcome.status == "forgotten":
        raise NotFoundError(
            f"Session {session} was forgotten. To archive it again, name it: "
            f"ccarchive snapshot {session}"
        )
    health.recovered(home, [session])
    return outcome


def _as_spelt_on_disk(path: str) -> str:
    """Where case is ignored, a path typed in capitals must not make a second session."""
    folder, name = os.path.split(path)
    if not name or not os.path.exists(path.swapcase()):
        return path
    with suppress(OSError):
        names = os.listdir(folder)
        if name not in names:
            name = next((each for each in names if each.lower() == name.lower()), name)
    return os.path.join(_as_spelt_on_disk(folder), name)


def _latest(home: Home, newest_first: list[str], project: Project) -> str:
    places = Places(policy_file.load(home))
    for path in newest_first:
        place = places.of_transcript(path)
        if not place.parent and project.is_home_of(place.project):
            return path
    raise NotFoundError(f"There is no live session of {project.root}. {_ADVICE}")
