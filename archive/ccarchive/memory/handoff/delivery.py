"""A handoff waits in the archive for the project's next fresh session, which takes it once."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from ccarchive.base import projects, times
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.memory.handoff import check, form, reading, shelf, wording
from ccarchive.memory.handoff.form import Handoff
from ccarchive.memory.handoff.shelf import Waiting
from ccarchive.sessions.rules import erased
from ccarchive.sessions.rules.moves import Moves
from ccarchive.store.branches import Branch
from ccarchive.store.repository import Repository

_STILL_FRESH = 60
_MOST_NAMED = 5


class Delivered(NamedTuple):
    for_user: str
    for_model: str = ""


def leave(home: Home, handoff: Handoff, project: Project, file: str | None = None) -> None:
    """With `file`, what is delivered is that file as it then is, so the user can edit it."""
    waiting = Waiting.new(form.to_json(handoff), project, file, automatic=False)
    shelf.put(Repository(home), handoff.session, waiting)


def leave_automatic(home: Home, handoff: Handoff, project: Project) -> None:
    """The guard's handoff never replaces a file of the user's, and is not rewritten for nothing."""
    repository = Repository(home)
    new = Waiting.new(form.to_json(handoff), project, None, automatic=True)
    old = shelf.own(repository, handoff.session)
    if old and old.file:
        return
    if old and new.time - old.time < _STILL_FRESH:
        undated = {"createdAt": ""}
        if old.record | undated == new.record | undated:
            return
    shelf.put(repository, handoff.session, new)


def withdraw_automatic(home: Home, session: str) -> None:
    repository = Repository(home)
    waiting = shelf.own(repository, session)
    if waiting and waiting.automatic:
        shelf.mark_taken(repository, session, waiting)


def take(home: Home, project: Project, hours: float) -> Delivered | None:
    """The newest that waits for this project. Older ones are superseded by it."""
    repository = Repository(home)
    with home.lock("handoff", patience=5):
        found = _waiting_for(repository, project, hours)
        if not found:
            return None
        branch, newest = found[-1]
        if branch.origin != repository.origin:
            newest = newest._replace(file=None)  # the file is on another machine
        delivered = _checked(branch.key, newest, projects.checkout(project.launch))
        if newest.file and os.path.isfile(newest.file) and not delivered.for_model:
            found.pop()  # a slip in editing the file must not cost the user the handoff
        for branch, waiting in found:
            shelf.mark_taken(repository, branch.key, waiting)
    # A file lies outside the archive, where `erase` does not reach.
    return Delivered(*(erased.masked(repository, text) for text in delivered))


def _waiting_for(
    repository: Repository, project: Project, hours: float
) -> list[tuple[Branch, Waiting]]:
    """Oldest first."""
    moves, found = Moves.load(repository.home), []
    for branch, waiting in shelf.everything(repository):
        recorded = moves.current(waiting.project, times.stamp(waiting.time))
        is_here = project.is_home_of(recorded, branch.origin != repository.origin)
        if is_here and time.time() - waiting.time < hours * 3600:
            found.append((branch, waiting))
    return sorted(found, key=lambda pair: pair[1].time)


def _checked(session: str, waiting: Waiting, root: str) -> Delivered:
    name = f"the handoff from session {session[:8]}, {times.friendly(times.stamp(waiting.time))}"
    advice = ""
    if waiting.file is None:
        result = check.check(reading.parse(waiting.record), root)
    elif os.path.isfile(waiting.file):
        result = check.check_file(waiting.file, root)
        advice = f" Correct {waiting.file}, then type /clear."
    else:
        return Delivered(f"{name} was not passed on: {waiting.file} is gone.")
    if result.error or not result.handoff:
        return Delivered(f"{name} was not passed on: {result.error}.{advice}")
    for_model = wording.for_model(result.handoff, result)
    return Delivered(f"gave this session {name}.{_about_files(result)}", for_model)


def _about_files(result: check.Result) -> str:
    if not result.files:
        return ""
    altered = [path for path, verdict in result.files if verdict != check.VALID]
    if not altered:
        return " Its files are unchanged."
    named = ", ".join(altered[:_MOST_NAMED])
    if len(altered) > _MOST_NAMED:
        named += f" and {len(altered) - _MOST_NAMED} more"
    return f" Changed or missing since: {named}."
