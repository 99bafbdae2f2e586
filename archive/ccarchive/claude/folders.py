"""Finding sessions in Claude Code's folder. The rest of the product reaches their files here."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ccarchive.base.home import client_folder
from ccarchive.base.long_paths import reachable
from ccarchive.base.system import listing
from ccarchive.claude import sides, slugs
from ccarchive.claude.beginning import Beginning, beginning, shared_names
from ccarchive.claude.sides import (
    config_of,
    is_side_name,
    named_task_lists,
    readable,
    session_of,
    side_files,
    side_path,
)
from ccarchive.claude.slugs import slug

__all__ = [
    "Beginning",
    "Survey",
    "beginning",
    "config_of",
    "has_transcripts",
    "is_filed_under",
    "is_side_name",
    "is_transcript",
    "locate",
    "named_task_lists",
    "readable",
    "session_of",
    "shared_names",
    "side_files",
    "side_path",
    "slug",
    "transcript_path",
    "transcripts",
]


def transcript_path(launch: str, session: str, config: str = "") -> str:
    """Where Claude Code files a session that was started in `launch`."""
    if sys.platform == "darwin":
        launch = unicodedata.normalize("NFC", launch)
    return os.path.join(config or client_folder(), "projects", slug(launch), f"{session}.jsonl")


def is_filed_under(transcript: str, launch: str) -> bool:
    return slugs.names(slugs.of_transcript(transcript), launch)


def locate(session: str, hint: str = "") -> str | None:
    """A session's transcript, even if `hint` is empty or stale."""
    name = f"{session}.jsonl"
    if os.path.basename(hint) == name and is_transcript(hint):
        return os.path.abspath(hint)
    found = []
    if os.path.basename(name) == name:
        for config in {client_folder(), config_of(hint) or client_folder()}:
            for project in listing(os.path.join(config, "projects")):
                path = os.path.join(project.path, name)
                if is_transcript(path):
                    found.append(path)
    if not found and hint.endswith(".jsonl") and is_transcript(hint):
        return os.path.abspath(hint)
    return max(found, key=lambda path: os.path.getmtime(reachable(path)), default=None)


def is_transcript(path: str) -> bool:
    """A link counts only if it leads to the same transcript kept elsewhere."""
    path = reachable(path)
    if os.path.islink(path) and os.path.basename(os.path.realpath(path)) != os.path.basename(path):
        return False
    return os.path.isfile(path)


def has_transcripts(folder: str) -> bool:
    return any(entry.name.endswith(".jsonl") for entry in listing(reachable(folder)))


def transcripts(config: str, prefix: str = "") -> Iterator[str]:
    return (path for _, path in Survey(config, prefix).transcripts)


class Survey:
    """One listing of Claude Code's folder, which spares a sweep several look-ups per session."""

    def __init__(self, config: str, prefix: str = "") -> None:
        self.transcripts: list[tuple[str, str]] = []  # session and path
        self._owned: dict[str, list[os.DirEntry[str]]] = {}
        self._add_only: dict[str, list[os.DirEntry[str]]] = {}
        self._shared = {entry.name: entry for entry in listing(os.path.join(config, "plans"))}
        for kind in sides.ADD_ONLY:
            for entry in listing(os.path.join(config, kind)):
                self._add_only.setdefault(entry.name, []).append(entry)
        for entry in listing(os.path.join(config, "tasks")):
            self._shared[f"{entry.name}/"] = entry
            self._own(entry)
        for kind in ("todos", "uploads"):
            for entry in listing(os.path.join(config, kind)):
                self._own(entry)
        for project in listing(os.path.join(config, "projects")):
            for entry in listing(reachable(project.path)):
                if not entry.name.startswith(prefix):
                    continue
                if not entry.name.endswith(".jsonl"):
                    self._own(entry)
                elif entry.is_file(follow_symlinks=False) or is_transcript(entry.path):
                    self.transcripts.append(
                        (entry.name.removesuffix(".jsonl"), project.path + os.sep + entry.name)
                    )

    def has_side_files(self, session: str) -> bool:
        return session in self._owned or session in self._add_only

    def has_any_side_files(self) -> bool:
        return bool(self._owned or self._add_only)

    def side_statuses(self, session: str, shared: Iterable[str]) -> list[os.stat_result]:
        """Enough to tell whether any of a session's side files has changed."""
        pending = list(self._owned.get(session, ()))
        for name in shared:
            if name in self._shared:
                pending.append(self._shared[name])
        found = []
        for entry in self._add_only.get(session, ()):
            found.append(os.lstat(entry.path))
        while pending:
            entry = pending.pop()
            with suppress(FileNotFoundError):
                if entry.is_dir(follow_symlinks=False):
                    pending += listing(reachable(entry.path))
                else:
                    found.append(os.lstat(reachable(entry.path)))
        return found

    def shared_older_than(self, limit: float) -> set[str]:
        """The plans and task lists that have a file last changed before `limit`."""
        found = set()
        for name in self._shared:
            if any(status.st_mtime < limit for status in self.side_statuses("", [name])):
                found.add(name)
        return found

    def _own(self, entry: os.DirEntry[str]) -> None:
        self._owned.setdefault(sides.owner_of(entry.name), []).append(entry)
