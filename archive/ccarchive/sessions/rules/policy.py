"""The one rule for what is archived: a session is covered, uncovered, excluded or forgotten."""

from __future__ import annotations

import os
from contextlib import suppress
from enum import StrEnum
from functools import cache, cached_property

from ccarchive.base import config as configuration
from ccarchive.base import projects
from ccarchive.base.config import Config
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.base.patterns import Pattern
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions.rules import moves, policy_file, travelling
from ccarchive.sessions.rules.places import Place, Places, worktree_key
from ccarchive.sessions.rules.policy_file import Coverage
from ccarchive.store import branches


class Verdict(StrEnum):
    COVERED = "covered"
    UNCOVERED = "uncovered"  # archived only when a hook or the user names it
    EXCLUDED = "excluded"
    FORGOTTEN = "forgotten"

    @property
    def keeps_out(self) -> bool:
        return self in (Verdict.EXCLUDED, Verdict.FORGOTTEN)


class Policy:
    """The rules as they stand when it is made. `also` covers more than was agreed."""

    def __init__(
        self, home: Home, config: Config | None = None, also: Coverage | None = None
    ) -> None:
        self.home = home
        self.config = config or configuration.load(home)
        self._known = policy_file.load(home)
        self.problem = self._known.problem
        self.places = Places(self._known)
        self.coverage = list(self._known.coverage)
        if also:
            self.coverage.append(also)
        self._aliases = travelling.aliases(self._known, self.config["exclude"])
        self._patterns = [Pattern(p) for p in [*self.config["exclude"], *self._aliases.patterns]]
        self._was_renamed_since_excluded = cache(self._recognises_as_excluded)
        self._remembered: set[Project] = set()

    def verdict(self, place: Place) -> Verdict:
        if self.excludes(place):
            return Verdict.EXCLUDED
        if self._has_forgotten(place.session, place) or self._has_forgotten(place.parent, place):
            return Verdict.FORGOTTEN
        if self._covers(place):
            return Verdict.COVERED
        return Verdict.UNCOVERED

    def takes_all(self, client: str) -> bool:
        """Whether every session in this folder of Claude Code is covered, whatever it holds."""
        is_covered = any(c.client == client and not c.project for c in self.coverage)
        has_exceptions = self._patterns or self._with_orders or self.config.exclusions_unsure
        return is_covered and not has_exceptions

    def excludes(self, place: Place) -> bool:
        """The first step of the verdict."""
        if self.config.exclusions_unsure:
            problem = self.config.problem
            raise BadInputError(f"Archiving is paused, as `exclude` cannot be read. {problem}")
        if self.problem and self._patterns:  # it knew which folders belong to what is excluded
            raise BadInputError(f"Archiving is paused. {self.problem}")
        for pattern in self._patterns:
            if self.places.lies_under(place, pattern, in_doubt=True):
                return True
        if self._patterns and self._was_renamed_since_excluded(place.project.root):
            return True
        remote = place.project.remote
        if remote and remote in self._aliases.remotes:
            return True
        for project in self.excluded_projects:
            # A clone on another machine, or the excluded checkout itself after a move.
            if project.remote == remote and (place.foreign or not os.path.isdir(project.root)):
                return True
        return False

    @cached_property
    def excluded_projects(self) -> list[Project]:
        """The excluded repositories on this machine that are known to have a git remote."""
        remotes = dict(self._known.remotes)
        for pattern in self._patterns:
            if pattern.is_absolute and os.path.exists(os.path.join(pattern.path, ".git")):
                project = projects.around(pattern.path)
                remotes[project.root] = project.remote
        found = [Project(root, remote, root) for root, remote in remotes.items() if remote]
        return [project for project in found if self._names(project.root)]

    def remember(self, place: Place) -> None:
        """Note what the folders say about a live session today, as they may be gone tomorrow.
        A worktree is deleted when its work is done, and with it the link to its checkout."""
        project = place.project
        if project in self._remembered or self.problem:
            return
        self._remembered.add(project)
        if os.path.isdir(project.root):
            with suppress(OSError, BadInputError):  # today's verdict does not depend on it
                self._note(project)

    def basis(self) -> str:
        """Changes whenever a rule does, other than what is forgotten."""
        known = self._known
        exclusions = [self.config["exclude"], self.config.problem, self._aliases]
        return repr([exclusions, self.coverage, known.moves, known.worktrees, known.remotes])

    def _note(self, project: Project) -> None:
        if not moves.recognises(self._known.witnesses.get(project.root, ""), project.root):
            moves.witness(self.home, project)
        for excluded in self.excluded_projects:
            if excluded.remote == project.remote and not os.path.isdir(excluded.root):
                moves.record(self.home, excluded.root, project.root)
        if self._names(project.root):
            with policy_file.editing(self.home) as known:
                known.remotes[project.root] = project.remote
                if not self._names(project.launch):
                    known.worktrees[worktree_key(project.launch)] = project.root

    def _recognises_as_excluded(self, root: str) -> bool:
        for old, witness in self._known.witnesses.items():
            if self._names(old) and moves.recognises(witness, root):
                return True
        return False

    def _names(self, folder: str) -> bool:
        return any(pattern.holds(folder) for pattern in self._patterns)

    @cached_property
    def _with_orders(self) -> set[str]:
        return {b.key for b in branches.of_kind(self.home.repository, branches.FORGOTTEN)}

    def _has_forgotten(self, session: str, place: Place) -> bool:
        if session not in self._with_orders:
            return False
        # Late: few archives have such an order, and every hook and command asks the policy.
        from ccarchive.sessions.rules import forgotten
        from ccarchive.store.repository import Repository

        transcript = folders.readable(place.source, place.held)
        return forgotten.is_forgotten(Repository(self.home), session, transcript)

    def _covers(self, place: Place) -> bool:
        client = folders.config_of(place.source)
        for coverage in self.coverage:
            if coverage.client != client:
                continue
            if not coverage.project:
                return True
            agreed = Project(coverage.project, "", "")
            moved = self.places.moves.current(agreed)
            if agreed.is_home_of(place.project) or moved.is_home_of(place.project):
                return True
        return False
