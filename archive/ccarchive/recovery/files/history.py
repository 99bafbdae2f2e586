"""The files that a set of sessions changed: the entry to this package."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.recovery.files import places
from ccarchive.recovery.files.disk import Comparison, Status
from ccarchive.recovery.files.index import Index, Progress
from ccarchive.recovery.files.loading import Loader
from ccarchive.recovery.files.places import Places
from ccarchive.recovery.files.steps import steps_of
from ccarchive.recovery.files.versions import Version, versions_of
from ccarchive.sessions.session import Session

Holders = dict[str, list[tuple[Session, str]]]


@dataclass(frozen=True)
class ChangedFile:
    path: str
    name: str  # relative, if it lies in the project
    changes: int
    sessions: int
    time: str  # of the last change
    status: Status  # of the file on disk, against its last version


class Files:
    """`project` is where the user stands: its files are given paths in that working tree."""

    def __init__(
        self,
        home: Home,
        sessions: Sequence[Session],
        project: Project | None = None,
        progress: Progress = iter,
    ) -> None:
        self._index = Index(home, sessions, progress)
        self._places, self._loader = Places(project), Loader()

    @property
    def damaged(self) -> list[str]:
        """The sessions that could not be read whole, so far."""
        return sorted(self._index.damaged)

    def name(self, path: str) -> str:
        return self._places.name(path)

    def changed(self, session: str = "", since: str = "") -> list[ChangedFile]:
        """The most recently changed first."""
        found, disk = [], Comparison(self._index, self._loader)
        for path, holders in self._holders().items():
            if not any(self._has_changed(*holder, session) for holder in holders):
                continue
            steps = steps_of(self._index, holders)
            changes = [step for step in steps if step.mark.changes and step.order >= since]
            if session:
                changes = [step for step in changes if session in step.held_by]
            if changes:
                sessions = len({step.session.id for step in changes})
                status = disk.status(path, steps)
                time = changes[-1].order
                found.append(
                    ChangedFile(path, self.name(path), len(changes), sessions, time, status)
                )
        disk.save()
        return sorted(found, key=lambda file: (file.time, file.path), reverse=True)

    def find(self, typed: str, folder: str) -> list[str]:
        """By a path, an ending or a glob. Files that were only read count if no other does."""
        name = ""
        if not places.is_glob(typed):
            name = os.path.basename(os.path.normpath(typed.replace("\\", "/")))
        holders = self._holders(name)
        spellings = {path: path for path in holders}
        for path, held in holders.items():
            spellings.update((recorded, path) for _, recorded in held)
        if exact := places.named(typed, folder, spellings):
            return [spellings[exact]]
        found = places.matching(typed, folder, holders)
        changed = [p for p in found if any(self._has_changed(*holder) for holder in holders[p])]
        return changed or found

    def versions(self, path: str) -> list[Version]:
        """Oldest first."""
        holders = self._holders(path.rpartition("/")[2]).get(path, [])
        return versions_of(path, steps_of(self._index, holders), self._index, self._loader)

    def _holders(self, name: str = "") -> Holders:
        """Of every file, or of those with this name."""
        found: Holders = {}
        for session, recorded in self._index.named(name):
            found.setdefault(self._path(session, recorded), []).append((session, recorded))
        return found

    def _path(self, session: Session, recorded: str) -> str:
        return self._places.path(recorded, session, self._index.summaries[session].root)

    def _has_changed(self, holder: Session, path: str, session: str = "") -> bool:
        if session not in ("", holder.id):
            return False
        return path in self._index.summaries[holder].changed
