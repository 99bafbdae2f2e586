"""Where a session ran: its project, and every folder that anything recorded ties it to."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ccarchive.base import digests, projects, system
from ccarchive.base.patterns import Pattern
from ccarchive.base.projects import Project
from ccarchive.claude import folders, slugs
from ccarchive.claude.beginning import Beginning
from ccarchive.sessions.rules.moves import Moves
from ccarchive.sessions.rules.policy_file import PolicyFile

if TYPE_CHECKING:
    from ccarchive.sessions.catalog import Entry


class Place(NamedTuple):
    session: str
    project: Project
    source: str  # the transcript's path in Claude Code's folder
    foreign: bool = False  # it came by sync
    parent: str = ""  # the session that this file is a part of
    also: tuple[str, ...] = ()  # other folders that it ran in
    held: str = ""  # the transcript's held twin
    time: str = ""  # when it ran


class Places:
    """Each folder is looked at once, so make a new one for each command or sweep."""

    def __init__(self, known: PolicyFile) -> None:
        self._known = known
        self.moves = Moves(known.moves)
        self._around = cache(projects.around)
        self._called = cache(slugs.folders_called)
        self._is_slug_of = cache(slugs.names)
        self._worktrees = cache(_worktrees_under)
        self._holds = cache(self._holds_with_worktrees)

    def of_transcript(
        self,
        path: str,
        start: Beginning | None = None,
        launch: str = "",
        session: str = "",
        held: str = "",
    ) -> Place:
        """`start` is read from `path` unless given; `launch` is where a hook says that it runs."""
        start = start or folders.beginning(folders.readable(path, held))
        session = session or folders.session_of(path)
        project = self._project(path, start.launch or launch, start.main_checkout)
        also = [start.main_checkout]
        if launch:
            also += [launch, self._around(launch).root]
        return Place(
            session, project, path, False, start.parent(session), tuple(also), held, start.time
        )

    def of_entry(self, entry: Entry) -> Place:
        return Place(entry.session, entry.project, entry.source, entry.foreign, time=entry.active)

    def filed_under(self, transcript: str) -> Project | None:
        """The project of the one existing folder whose name the transcript is filed under."""
        if folders.config_of(transcript):
            called = self._called(slugs.of_transcript(transcript))
            if len(called) == 1:
                return self._around(called[0])
        return None

    def lies_under(self, place: Place, pattern: Pattern, in_doubt: bool) -> bool:
        """The one rule for `exclude` and for `forget --project`. Where only the name that Claude
        Code files it under ties a session to the pattern, and could stand for another folder too
        (app/2 and app-2 share one), the answer is `in_doubt`."""
        launch = place.project.launch
        tied = [launch, *place.also]
        if self._known.worktrees:
            tied.append(self._known.worktrees.get(worktree_key(launch), ""))
        name = slugs.of_transcript(place.source)
        if not self._is_slug_of(name, launch) and folders.config_of(place.source):
            # The transcript is filed under another folder than its records name.
            called = self._called(name)
            if not called and any(slugs.names(name, form) for form in pattern.forms):
                return True
            if not called and in_doubt and slugs.may_lie_under(name, pattern):
                return True
            if in_doubt or len(called) == 1:
                tied += called + [self._around(folder).root for folder in called]
        tied = [self._where_now(folder, place.time) for folder in tied]
        return any(self._holds(pattern, folder) for folder in [place.project.root, *tied])

    def _where_now(self, folder: str, when: str) -> str:
        """A folder that another project has taken over no longer ties the one that moved out."""
        now = self.moves.follow(folder, when)
        if now != folder and not os.path.isdir(folder):
            return folder
        return now

    def _holds_with_worktrees(self, pattern: Pattern, folder: str) -> bool:
        return any(each.holds(folder) for each in [pattern, *self._worktrees(pattern)])

    def _project(self, transcript: str, launch: str, main_checkout: str) -> Project:
        project = self._around(launch)
        if os.path.isdir(launch):
            return project
        # Its folder is gone. A worktree's session may name its checkout, and after a rename the
        # user may have filed the transcript under the new name.
        home = self._known.worktrees.get(worktree_key(launch)) or main_checkout
        if home:
            project = self._around(home)
        if not folders.is_filed_under(transcript, launch):
            project = self.filed_under(transcript) or project
        return self.moves.current(project._replace(launch=launch))


def worktree_key(launch: str) -> str:
    return digests.of_text(launch, 32)


def _worktrees_under(pattern: Pattern) -> list[Pattern]:
    """Of the repository that a pattern names, or of those directly in its folder."""
    found = []
    if pattern.is_absolute:
        with suppress(OSError):
            found += projects.worktrees(pattern.path)
            for entry in system.listing(pattern.path):
                found += projects.worktrees(entry.path)
    return [Pattern(folder, literal=True) for folder in found]
