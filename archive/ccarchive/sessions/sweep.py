"""Finding the sessions that have changed since they were archived, and capturing them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from ccarchive.base import health, system
from ccarchive.base.errors import BadInputError, explain
from ccarchive.base.home import Home, client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders, slugs
from ccarchive.sessions import catalog, finding, holding, moves
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.finding import Found
from ccarchive.sessions.places import Place
from ccarchive.sessions.policy import Policy, Verdict
from ccarchive.sessions.policy_file import Coverage
from ccarchive.sessions.swept import Swept
from ccarchive.store import branches


class Due(NamedTuple):
    path: str
    size: int
    session: str
    archived: bool
    modified: float = 0
    held: str = ""
    mark: str | None = None
    start: folders.Beginning | None = None
    place: Place | None = None


class Report(NamedTuple):
    stored: list[str]
    compactions: int
    skipped: dict[str, int]
    failures: list[tuple[str, str]]  # session and reason; no session if the fault is general


Progress = Callable[[list[Due]], Iterable[Due]]


class Sweep:
    """Covers what is archived already and what the installed hooks cover; and `also` more.

    `session` (a prefix) narrows it and its `entries`; `project` narrows only the sweep. A sweep
    that is `thorough` judges every unarchived session afresh. Only `run` changes anything.
    """

    def __init__(
        self,
        home: Home,
        also: Coverage | None = None,
        session: str = "",
        project: Project | None = None,
        thorough: bool = False,
    ) -> None:
        self.home, self.session, self.project = home, session, project
        self._also, self._thorough = also, thorough
        self._load()

    def due(self) -> list[Due]:
        """Oldest first, as the cleanup takes those first."""
        self._left_out: list[tuple[Found, Verdict]] = []
        self._elsewhere: set[str] = set()
        due = []
        for session, copies in self._found.items():
            if session in self._own:
                copies = [finding.newest(copies)]  # a stale copy must not pass for a rewrite
            for found in copies:
                try:
                    item = self._examine(found, self._own.get(session))
                except FileNotFoundError:
                    continue
                except (OSError, BadInputError):  # capture will say why
                    item = Due(found.path, 0, session, session in self._own, held=found.held)
                if item:
                    due.append(item)
        return sorted(due, key=lambda item: (item.modified, item.path))

    def unarchived(self) -> list[Due]:
        """The sessions that a run would archive for the first time."""
        return list({d.session: d for d in self.due() if d.size and not d.archived}.values())

    def run(self, progress: Progress = iter, audit: bool = False) -> Report:
        if self._follow_moves():
            self._load()
        due = self.due()
        skipped = Counter(verdict.value for _, verdict in self._left_out)
        report = Report([], 0, skipped, [])
        if self.policy.problem:
            report.failures.append(("", self.policy.problem))
        for found, verdict in self._left_out:
            if verdict is Verdict.EXCLUDED:
                self.policy.remember(self.policy.places.of_transcript(found.path, held=found.held))
        kept_out = (Verdict.EXCLUDED, Verdict.FORGOTTEN)
        let_go = [f.session for f, verdict in self._left_out if f.held and verdict in kept_out]
        holding.release(self.home, let_go)
        if due:
            report = self._capture(due, report, progress, audit)
            self._load_entries()
        if self._thorough and not self.session:
            self._swept.keep_only(found.path for found, _ in self._left_out)
        self._swept.save()
        return report

    def _load(self) -> None:
        self.policy = Policy(self.home, also=self._also)
        self._load_entries()
        self._is_here = cache(self._belongs)
        clients = {coverage.client for coverage in self.policy.coverage}
        self._covered_clients = set(clients)
        if self._own:
            clients.add(client_folder())
        self._found = finding.in_folders(self.home, clients, self.session)
        for session, entry in self._own.items():
            paths = [found.path for found in self._found.get(session, [])]
            if entry.source not in paths and folders.is_transcript(entry.source):
                self._found.setdefault(session, []).append(Found(session, entry.source))

    def _load_entries(self) -> None:
        self.entries = catalog.with_prefix(self.home, self.session)
        origin = branches.read_marker(self.home.repository, branches.ORIGIN_FILE)
        self._own = {e.session: e for e in self.entries if e.origin == origin or e.damage}

    @cached_property
    def _swept(self) -> Swept:
        if self.session and len(self._found) < 8:
            return Swept(self.policy, self._found)
        return Swept(self.policy)

    def _examine(self, found: Found, entry: Entry | None) -> Due | None:
        if entry is None:
            return self._examine_new(found)
        if not entry.damage and not self._is_here(entry.project):
            return None
        status = os.stat(found.readable)
        mark = found.mark(status, entry.plans)
        if self._swept.is_archived(found.session, mark, entry.tip):
            return None
        return self._judge(found, status, mark, archived=True)

    def _examine_new(self, found: Found) -> Due | None:
        if folders.config_of(found.path) not in self._covered_clients:
            return None
        if os.path.dirname(found.path) in self._elsewhere:
            return None
        status = os.stat(found.readable)
        return self._judge(found, status, None, archived=False)

    def _judge(
        self, found: Found, status: os.stat_result, mark: str | None, archived: bool
    ) -> Due | None:
        own_mark = system.fingerprint(status)
        trusts_notes = not self._thorough and not found.held
        if trusts_notes and self._swept.was_passed_over(found.path, own_mark):
            return None
        if not archived:
            mark = found.mark(status, ())
        start = folders.beginning(found.readable)
        place = self.policy.places.of_transcript(found.path, start, held=found.held)
        verdict = self.policy.verdict(place)
        if verdict is not Verdict.COVERED and not (archived and verdict is Verdict.UNCOVERED):
            self._left_out.append((found, verdict))
            self._swept.note_passed_over(found.path, own_mark)
            return None
        if not archived and not self._is_here(place.project):
            self._note_elsewhere(place)
            return None
        return Due(
            found.path,
            status.st_size,
            found.session,
            archived,
            status.st_mtime,
            found.held,
            mark,
            start,
            place,
        )

    def _belongs(self, recorded: Project) -> bool:
        return self.project is None or self.project.is_home_of(recorded)

    def _note_elsewhere(self, place: Place) -> None:
        """Another project's folder need not be read to its end, unless the two share its name."""
        name = slugs.of_transcript(place.source)
        if self.project is None or name.startswith(slugs.slug(self.project.root)):
            return
        if slugs.names(name, place.project.launch):
            self._elsewhere.add(os.path.dirname(place.source))

    def _follow_moves(self) -> bool:
        """An archived session that turns up under another folder's name shows a rename."""
        moved = self.project is not None and moves.notice(self.home, self.project)
        followed = set()
        for session, copies in self._found.items():
            entry = self._own.get(session)
            if not entry or any(found.path == entry.source for found in copies):
                continue
            old = self.policy.places.of_entry(entry).project.root
            if old and old not in followed and not os.path.isdir(old):
                followed.add(old)
                new = self.policy.places.filed_under(copies[0].path)
                if new and slugs.of_transcript(entry.source) != slugs.of_transcript(copies[0].path):
                    moves.record(self.home, old, new.root)
                    moved = True
        return moved

    def _capture(self, due: list[Due], report: Report, progress: Progress, audit: bool) -> Report:
        done = []
        compactions = 0
        for item, outcome in self._outcomes(progress(due), audit):
            if isinstance(outcome, str):
                report.failures.append((item.session, outcome))
                continue
            done.append(item.session)
            compactions += outcome.compactions
            if outcome.tip:
                self._swept.note_archived(item.session, item.mark, outcome.tip)
            if outcome.status == "stored":
                report.stored.append(item.session)
            else:
                report.skipped[outcome.status] += 1
        failed = {session for session, _ in report.failures}
        holding.release(self.home, set(done) - failed, with_plans=False)
        health.recovered(self.home, set(done) - failed)
        return report._replace(compactions=compactions)

    def _outcomes(self, due: Iterable[Due], audit: bool) -> Iterator[tuple[Due, Any]]:
        from ccarchive.sessions.capture import SWEEP, Request, capture
        from ccarchive.store.repository import Repository

        repository = Repository(self.home)
        for item in due:
            request = Request(item.path, SWEEP, session=item.session, audit=audit, held=item.held)
            try:
                yield item, capture(repository, self.policy.config, request)
            except FileNotFoundError:
                continue
            except Exception as error:  # one session must not keep the others out
                yield item, explain(error)
