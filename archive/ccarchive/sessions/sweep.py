"""Finding the sessions that have changed since they were archived, and capturing them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple
from zlib import crc32

from ccarchive.base import config, projects, system
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.home import Home, client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions import catalog
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.policy import Policy, Verdict
from ccarchive.sessions.policy_file import Coverage
from ccarchive.store import branches

_FILE = "swept-2"


class Due(NamedTuple):
    path: str
    size: int
    session: str
    archived: bool


class Report(NamedTuple):
    stored: list[str]
    compactions: int
    skipped: dict[str, int]
    failures: list[tuple[str, str]]


Progress = Callable[[list[Due]], Iterable[Due]]


class Sweep:
    """Covers what is archived already and what the installed hooks cover; and `also`
    more. `session` (a prefix) narrows it and its `entries`; `project` narrows only the sweep."""

    def __init__(
        self,
        home: Home,
        also: Coverage | None = None,
        session: str = "",
        project: Project | None = None,
    ) -> None:
        self.home, self.session, self.project = home, session, project
        self.config = config.load(home)
        self.policy = Policy(home, self.config, also)
        self.coverage = self.policy.coverage
        if system.listing(home.path("state/forgetting")):
            self._finish_forgetting()
        self.entries = catalog.with_prefix(home, session)
        origin = branches.read_marker(home.repository, branches.ORIGIN_FILE)
        self.own = {e.session: e for e in self.entries if e.origin == origin or e.damage}
        cached = home.load(f"cache/{_FILE}")
        valid = isinstance(cached, dict) and cached.get("key") == self._key()
        self.swept: dict[str, str] = cached["swept"] if valid else {}
        self._launches: dict[str, str] = cached["launches"] if valid else {}
        self._changed = False

    def due(self) -> list[Due]:
        """Oldest first."""
        found: list[tuple[float, Due]] = []
        for session, paths in self._candidates().items():
            entry = self.own.get(session)
            # A stale copy must not pass for a rewrite.
            for path in [self._current(paths)] if entry and len(paths) > 1 else paths:
                try:
                    if self._wanted(path, entry) and self._has_changed(path, paths[path], entry):
                        status = os.stat(path)
                        due = Due(path, status.st_size, session, entry is not None)
                        found.append((status.st_mtime, due))
                except FileNotFoundError:
                    continue
                except OSError:  # capture will say why it cannot be read
                    found.append((0, Due(path, 0, session, entry is not None)))
        return [due for _, due in sorted(found)]

    def unarchived(self) -> list[Due]:
        """The sessions that a run would archive for the first time."""
        forgotten = {b.key for b in branches.of_kind(self.home.repository, branches.FORGOTTEN)}
        found = []
        for due in self.due():
            if due.size and not due.archived and due.session not in forgotten:
                place = self.policy.places.of_transcript(due.path)
                if self.policy.verdict(place) is not Verdict.EXCLUDED:
                    found.append(due)
        return found

    def run(self, progress: Progress = iter, audit: bool = False) -> Report:
        due = self.due()
        report = self._capture(progress(due), audit) if due else Report([], 0, {}, [])
        if self._changed:
            known = {"key": self._key(), "swept": self.swept, "launches": self._launches}
            self.home.cache(_FILE, known)
        if due:
            self.entries = catalog.with_prefix(self.home, self.session)
        return report

    def _capture(self, due: Iterable[Due], audit: bool) -> Report:
        from ccarchive.sessions.capture import SWEEP, Request, capture
        from ccarchive.store.repository import Repository

        repository = Repository(self.home)
        stored, failures, compactions = [], [], 0
        skipped: dict[str, int] = {}
        for path, _, session, _ in due:
            plans = self.own[session].plans if session in self.own else ()
            try:
                before = _fingerprint(path, plans, True)
                request = Request(path, SWEEP, session=session, audit=audit)
                outcome = capture(repository, config.load(self.home), request)
                if before and before == _fingerprint(path, plans, True):
                    self._remember(path, _fingerprint(path, outcome.plans, outcome.tip is not None))
            except FileNotFoundError:
                continue
            except Exception as error:  # one session must not keep the others out
                failures.append((session, explain(error)))
                continue
            compactions += outcome.compactions
            if outcome.status == "stored":
                stored.append(session)
            else:
                skipped[outcome.status] = skipped.get(outcome.status, 0) + 1
        return Report(stored, compactions, skipped, failures)

    def _candidates(self) -> dict[str, dict[str, bool]]:
        """Each session's transcripts, and for each whether it may have side files."""
        covered = {found.client for found in self.coverage}
        paths: dict[str, dict[str, bool]] = {}
        for client in covered | ({client_folder()} if self.own else set()):
            survey = folders.Survey(client, self.session)
            for session, path in survey.transcripts:
                if (entry := self.own.get(session)) or client in covered:
                    sides = survey.may_have_side_files(session, entry.plans if entry else ())
                    paths.setdefault(session, {})[path] = sides
        for session, entry in self.own.items():
            if entry.source not in paths.get(session, ()) and folders.is_transcript(entry.source):
                paths.setdefault(session, {})[entry.source] = True
        return paths

    def _current(self, paths: Iterable[str]) -> str:
        return max(sorted(paths), key=lambda path: os.path.exists(path) and os.path.getmtime(path))

    def _has_changed(self, path: str, sides: bool, entry: Entry | None) -> bool:
        mark = _fingerprint(path, entry.plans if entry else (), entry is not None, sides)
        return mark is None or self.swept.get(path) != mark

    def _wanted(self, path: str, entry: Entry | None) -> bool:
        if entry and not entry.damage:
            return self.project is None or self.project.is_home_of(entry.project)
        client = folders.config_of(path)
        roots = {""} if entry else {c.project for c in self.coverage if c.client == client}
        if self.project is None and "" in roots:
            return True
        project = projects.around(self._launch(path))
        covered = "" in roots or project.root in roots
        return covered and (self.project is None or self.project.is_home_of(project))

    def _launch(self, path: str) -> str:
        """Remembered, or every command would open each transcript that is not to be archived."""
        launch = self._launches.get(path) or folders.beginning(path).launch
        # One that does not match its folder is of a copy, and changes when that is resumed.
        if path not in self._launches and folders.is_filed_under(path, launch):
            self._launches[path], self._changed = launch, True
        return launch

    def _remember(self, path: str, mark: str | None) -> None:
        if mark:
            self.swept[path], self._changed = mark, True

    def _key(self) -> list[object]:
        return [
            branches.read_marker(self.home.repository, branches.ORIGIN_FILE),
            self.config["exclude"],
        ]

    def _finish_forgetting(self) -> None:
        from contextlib import suppress

        from ccarchive.sessions import forgotten
        from ccarchive.store.repository import Repository

        with suppress(OSError, ArchiveError), self.home.lock("forget", patience=0):
            forgotten.enforce(Repository(self.home))


def _fingerprint(path: str, plans: Iterable[str], archived: bool, sides: bool = True) -> str | None:
    """Changes when any of a session's files does; None if that cannot be told yet."""
    marks = [system.fingerprint(os.stat(path))]
    if side := sides and folders.side_files(path, plans):
        marks += [system.fingerprint(os.lstat(side[name])) for name in sorted(side)]
    if None in marks:
        return None
    return f"{archived:d} {marks[0]} {crc32(repr(marks).encode()) if side else ''}"
