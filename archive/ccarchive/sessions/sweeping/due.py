"""Which transcripts hold something that the archive should have, and does not."""

from __future__ import annotations

import os
from functools import cache
from typing import NamedTuple

from ccarchive.base import system
from ccarchive.base.errors import BadInputError
from ccarchive.base.projects import Project
from ccarchive.claude import folders, slugs
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.sessions.sweeping import finding
from ccarchive.sessions.sweeping.finding import Found
from ccarchive.sessions.sweeping.swept import Swept


class Due(NamedTuple):
    path: str
    size: int
    session: str
    archived: bool
    held: str = ""
    modified: float = 0
    mark: str | None = None
    start: folders.Beginning | None = None  # none if it was not, or could not be, read
    place: Place | None = None


class Examination:
    """One look at each transcript. If `thorough`, no earlier verdict is trusted."""

    def __init__(
        self, policy: Policy, swept: Swept, project: Project | None, thorough: bool
    ) -> None:
        self._policy, self._swept, self._project, self._thorough = policy, swept, project, thorough
        self._clients = {coverage.client for coverage in policy.coverage}
        self._is_in_project = cache(self._belongs)
        self._other_projects_folders: set[str] = set()
        self._taken_unread: set[str] = set()
        self.due: list[Due] = []
        self.left_out: list[tuple[Place, Verdict]] = []

    def leave_reading_to_capture(self) -> None:
        """Where every verdict is known beforehand. An import then reads on all cores."""
        if self._project is None:
            self._taken_unread = set(filter(self._policy.takes_all, self._clients))

    def add(self, copies: list[Found], entries: list[Entry]) -> None:
        """One session: its transcripts, and what each machine has archived of it."""
        own = None
        for entry in entries:
            if entry.damage or not entry.foreign:
                own = entry
        if own and not own.damage and not self._is_in_project(tuple(own.place)):
            return
        if own:
            copies = [finding.newest(copies)]  # a stale copy must not pass for a rewrite
        for found in copies:
            try:
                if own or self._may_be_covered(found):
                    self._examine(found, entries, is_archived=own is not None)
            except FileNotFoundError:
                continue
            except (OSError, BadInputError):  # capture will say why
                self.due.append(Due(found.path, 0, found.session, own is not None, found.held))

    def _may_be_covered(self, found: Found) -> bool:
        is_elsewhere = found.path.rpartition(os.sep)[0] in self._other_projects_folders
        return found.client in self._clients and not is_elsewhere

    def _examine(self, found: Found, entries: list[Entry], is_archived: bool) -> None:
        status = os.stat(found.readable)
        mark = None
        for entry in entries:
            mark = found.mark(status, entry.plans)
            if self._swept.is_archived(entry.tip, mark):
                return
        transcripts_mark = system.fingerprint(status)
        trusts_verdicts = not self._thorough and not found.held
        if trusts_verdicts and self._swept.was_passed_over(found.path, transcripts_mark):
            return
        due = Due(
            path=found.path,
            size=status.st_size,
            session=found.session,
            archived=is_archived,
            held=found.held,
            modified=status.st_mtime,
            mark=mark or found.mark(status, ()),
        )
        if found.client in self._taken_unread:
            self.due.append(due)
        else:
            self._judge(due, transcripts_mark)

    def _judge(self, due: Due, transcripts_mark: str | None) -> None:
        start = folders.beginning(folders.readable(due.path, due.held))
        place = self._policy.places.of_transcript(
            due.path, start, session=due.session, held=due.held
        )
        verdict = self._policy.verdict(place)
        if verdict.keeps_out or (verdict is Verdict.UNCOVERED and not due.archived):
            self.left_out.append((place, verdict))
            self._swept.note_passed_over(due.path, transcripts_mark)
        elif due.archived or self._is_in_project(place.project):
            self.due.append(due._replace(start=start, place=place))
        else:
            self._skip_rest_of_folder(place)

    def _belongs(self, recorded: tuple[str, ...]) -> bool:
        return self._project is None or self._project.is_home_of(Project(*recorded))

    def _skip_rest_of_folder(self, other: Place) -> None:
        """Unless a folder of the wanted project could have the same name."""
        name = slugs.of_transcript(other.source)
        if self._project is None or name.startswith(slugs.slug(self._project.root)):
            return
        if slugs.names(name, other.project.launch):
            self._other_projects_folders.add(os.path.dirname(other.source))
