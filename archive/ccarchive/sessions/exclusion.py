"""Whether a session belongs to an excluded project, even once the folders no longer say."""

from __future__ import annotations

import hashlib
import os
import re

from ccarchive.base import projects
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.claude import folders


def is_excluded(home: Home, patterns: list[str], transcript: str, launches: list[str]) -> bool:
    if not patterns:
        return False
    if not any(launches):
        return any(_names_folder_of(transcript, pattern) for pattern in patterns)
    return any(
        _project_of(home, launch, patterns).matches(patterns) for launch in filter(None, launches)
    )


def _project_of(home: Home, launch: str, patterns: list[str]) -> Project:
    """A worktree is deleted when its work is done, and with it the link to its main checkout."""
    project = projects.around(launch)
    note = "state/worktrees/" + hashlib.sha256(os.fsencode(launch)).hexdigest()[:32]
    if not os.path.isdir(launch):
        return project._replace(root=home.load(note) or project.root)
    if project.matches(patterns) and not project._replace(root="").matches(patterns):
        home.save(note, project.root, durable=True)
    return project


def _names_folder_of(transcript: str, pattern: str) -> bool:
    """With no launch folder in it, a transcript shows its project only by where it is filed."""
    pattern = os.path.normpath(os.path.expanduser(pattern)).removesuffix(f"{os.sep}**")
    parts = [folders.slug(part) for part in re.split(r"[*?]+", pattern)]
    start = "" if os.path.isabs(pattern) else ".*-"
    return bool(
        re.match(f"{start}{'.*'.join(parts)}(-|$)", os.path.basename(os.path.dirname(transcript)))
    )
