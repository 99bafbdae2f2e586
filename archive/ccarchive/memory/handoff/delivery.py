"""A handoff waits in the archive for the project's next fresh session, which takes it once."""

from __future__ import annotations

import os
import time
from typing import Any, NamedTuple

from ccarchive.base import projects, times
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.memory.handoff import check, form, wording
from ccarchive.store import branches, documents
from ccarchive.store.branches import HANDOFFS, Branch
from ccarchive.store.repository import Repository


class Delivered(NamedTuple):
    for_user: str
    for_model: str = ""


def leave(
    repository: Repository,
    record: dict[str, Any],
    project: Project,
    file: str | None = None,
    automatic: bool = False,
) -> None:
    """With `file`, what is delivered is that file as it then is, so the user can edit it."""
    session = record["session"]
    with repository.writing(session):
        old = documents.read(repository, repository.own(HANDOFFS, session))
        waiting = old.get("waiting")
        if automatic and waiting:
            unchanged = {**waiting["record"], "createdAt": ""} == {**record, "createdAt": ""}
            if waiting["file"] or (unchanged and time.time() - waiting["time"] < 60):
                return
        waiting = {
            "id": os.urandom(8).hex(),
            "time": time.time(),
            "project": project,
            "record": record,
            "file": file,
            "automatic": automatic,
        }
        documents.write(
            repository, HANDOFFS, session, {"waiting": waiting, "taken": old.get("taken", [])}
        )


def leave_automatic(home: Home, session: str, project: Project) -> None:
    from ccarchive.memory.handoff.build import build
    from ccarchive.sessions import resolve

    leave(
        Repository(home),
        build(home, resolve.thread(home, session), project.launch),
        project,
        automatic=True,
    )


def withdraw_automatic(home: Home, session: str) -> None:
    repository = Repository(home)
    waiting = documents.read(repository, repository.own(HANDOFFS, session)).get("waiting")
    if waiting and waiting["automatic"]:
        _mark_taken(repository, session, waiting["id"])


def take(home: Home, project: Project, hours: float) -> Delivered | None:
    """The newest that waits for this project. Older ones are superseded by it."""
    repository = Repository(home)
    with home.lock("handoff", patience=5):
        found = sorted(_waiting(repository, project, hours), key=lambda pair: pair[1]["time"])
        if not found:
            return None
        branch, waiting = found[-1]
        file = waiting["file"] if branch.origin == repository.origin else None
        delivered = _checked(branch.key, waiting, file, projects.checkout(project.launch))
        # A slip in editing the file must not cost the user the handoff.
        can_be_mended = file and os.path.isfile(file) and not delivered.for_model
        for branch, waiting in found[:-1] if can_be_mended else found:
            _mark_taken(repository, branch.key, waiting["id"])
    return delivered


def _checked(session: str, waiting: dict[str, Any], file: str | None, root: str) -> Delivered:
    source = f"session {session[:8]}, {times.friendly(times.stamp(waiting['time']))}"
    if file and not os.path.isfile(file):
        return Delivered(f"the handoff from {source} was not passed on: {file} is gone.")
    result = (
        check.check_file(file, root) if file else check.check(form.parse(waiting["record"]), root)
    )
    if result.error or not result.handoff:
        advice = f" Correct {file}, then type /clear." if file else ""
        return Delivered(f"the handoff from {source} was not passed on: {result.error}.{advice}")
    altered = [path for path, verdict in result.files if verdict != check.VALID]
    more = f" and {len(altered) - 5} more" if len(altered) > 5 else ""
    files = " Its files are unchanged." if result.files else ""
    if altered:
        files = f" Changed or missing since: {', '.join(altered[:5])}{more}."
    return Delivered(
        f"gave this session the handoff from {source}.{files}",
        wording.for_model(result.handoff, result),
    )


def _waiting(
    repository: Repository, project: Project, hours: float
) -> list[tuple[Branch, dict[str, Any]]]:
    found = {b: documents.read(repository, b) for b in branches.of_kind(repository.root, HANDOFFS)}
    taken = {taken for document in found.values() for taken in document["taken"]}
    return [
        (branch, waiting)
        for branch, document in found.items()
        if (waiting := document["waiting"])
        and waiting["id"] not in taken
        and time.time() - waiting["time"] < hours * 3600
        and project.is_home_of(Project(*waiting["project"]), branch.origin != repository.origin)
    ]


def _mark_taken(repository: Repository, session: str, handoff: str) -> None:
    with repository.writing(session, patience=5):
        old = documents.read(repository, repository.own(HANDOFFS, session))
        waiting = old.get("waiting")
        document = {
            "waiting": None if waiting and waiting["id"] == handoff else waiting,
            "taken": [*old.get("taken", []), handoff],
        }
        documents.write(repository, HANDOFFS, session, document)
