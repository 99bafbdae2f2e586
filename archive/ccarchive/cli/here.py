"""What a command takes from its surroundings: the archive, the project and the open session."""

from __future__ import annotations

import os
import re
import sys

from ccarchive.api import Archive
from ccarchive.base import projects
from ccarchive.base.errors import AmbiguousError, ArchiveError, BadInputError
from ccarchive.base.projects import Project
from ccarchive.cli import output


def session() -> str:
    """The session that the command runs in, if Claude Code runs it."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def project() -> Project:
    return projects.around(os.getcwd())


def scope(everything: bool) -> Project | None:
    """This project, or with --all none in particular."""
    if everything:
        return None
    return project()


def archive(project: Project | None = None, name: str = "") -> Archive:
    """Caught up with the live transcripts: all of them, a project's, or one session's."""
    opened = Archive.open()
    report = opened.catch_up(project, name, output.progress("Archiving"))
    for failed, reason in report.failures[:3]:
        if failed:
            reason = f"Could not catch up with session {failed}: {reason}"
        output.note(reason)
    return opened


def named(name: str | None, compacted: bool = False) -> tuple[Archive, str]:
    """The archive, caught up for `name`, and that name with the default session filled in."""
    name = name or ""
    if os.path.isabs(name) and os.path.lexists(name):
        raise BadInputError(
            f"{name} is a path, and a session's id is wanted here. "
            "`ccarchive snapshot FILE` archives a transcript and prints its id."
        )
    if re.split("[@/]", name)[0]:
        opened = archive(name=name)
        return opened, _picked(opened, name)
    if session():
        return archive(name=session()), session() + name
    opened = archive(project())
    return opened, opened.latest(project(), compacted).id + name


def _picked(opened: Archive, name: str) -> str:
    """On a terminal the user chooses among the sessions or snapshots that a name could mean."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return name
    stem = re.split("[@/]", name)[0]
    try:
        opened.snapshot(name)
    except AmbiguousError as error:
        from ccarchive.cli import picker  # it brings shutil, 2.5 ms

        chosen = picker.pick(error)
        if error.name == repr(stem) and name != stem:
            return _picked(opened, chosen + name.removeprefix(stem))
        return chosen
    except ArchiveError:
        pass  # the command says it in its own words
    return name
