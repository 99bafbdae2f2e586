"""The files in which Claude Code may keep a text that was typed, pasted or read."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ccarchive.base import system
from ccarchive.claude import folders

# Records of conversations. A mask in them changes no setting and no login.
_RECORDS = {
    *("projects", "history.jsonl", "file-history", "paste-cache", "plans", "tasks", "todos"),
    *("uploads", "debug"),
}
_PROGRAMS = {"plugins", "local"}


def records(config: str) -> Iterator[str]:
    for name in sorted(_RECORDS - {"projects"}):
        yield from files_under(os.path.join(config, name))
    for project in system.listing(os.path.join(config, "projects")):
        yield from files_under(project.path)


def settings(config: str) -> Iterator[str]:
    """All else, such as settings, their backups, and the environment of open sessions."""
    for entry in system.listing(config):
        if entry.name not in _RECORDS | _PROGRAMS and not entry.name.startswith("ccarchive"):
            yield from files_under(entry.path)
    yield from files_under(config + ".json")


def files_under(path: str) -> Iterator[str]:
    """Links below `path` are not followed, except to a transcript that is kept elsewhere."""
    if os.path.isfile(path):
        yield path
    for folder, _, names in os.walk(path):
        for name in sorted(names):
            file = os.path.join(folder, name)
            is_plain = os.path.isfile(file) and not os.path.islink(file)
            if is_plain or (name.endswith(".jsonl") and folders.is_transcript(file)):
                yield file
