"""Catching up: capturing every session that has changed since it was archived."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import health
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home, client_folder
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions import catalog
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.rules import moves
from ccarchive.sessions.rules.policy import Policy, Verdict
from ccarchive.sessions.rules.policy_file import Coverage
from ccarchive.sessions.sweeping import finding, holding
from ccarchive.sessions.sweeping.due import Due, Examination
from ccarchive.sessions.sweeping.finding import Found
from ccarchive.sessions.sweeping.swept import Swept

Progress = Callable[[list[Due]], Iterable[Due]]


class Report(NamedTuple):
    stored: list[str]
    compactions: int
    skipped: dict[str, int]
    failures: list[tuple[str, str]]  # session and reason; no session if the fault is general


class Sweep:
    """Covers what is archived already and what the installed hooks cover; and `also` more.

    `session` (a prefix) narrows it and its `entries`, which are as before the run; `project`
    narrows only the sweep. One that is `thorough` judges every unarchived session afresh.
    Only `run` changes anything.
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
        return self._examine().due

    def unarchived(self) -> list[Due]:
        """The sessions that a run would archive for the first time."""
        return list({d.session: d for d in self.due() if d.size and not d.archived}.values())

    def run(self, progress: Progress = iter, audit: bool = False) -> Report:
        if self._follow_moves():
            self._load()
        examined = self._examine(to_capture=True)
        report = Report([], 0, Counter(verdict.value for _, verdict in examined.left_out), [])
        if self.policy.problem:
            report.failures.append(("", self.policy.problem))
        for place, verdict in examined.left_out:
            if verdict is Verdict.EXCLUDED:
                self.policy.remember(place)
        kept_out = [place for place, verdict in examined.left_out if verdict.keeps_out]
        holding.release(self.home, [place.session for place in kept_out if place.held])
        if self._thorough and not self.session:
            tips = [entry.tip for entry in self.entries if entry.session in self._found]
            self._swept.keep_only(tips, [place.source for place, _ in examined.left_out])
        try:
            if examined.due:
                report = self._capture(examined.due, report, progress, audit)
        finally:
            self._swept.save()
        return report

    def _load(self) -> None:
        self.policy = Policy(self.home, also=self._also)
        self.entries = catalog.with_prefix(self.home, self.session)
        self._own = [entry for entry in self.entries if not entry.foreign]
        clients = {coverage.client for coverage in self.policy.coverage}
        if self._own:
            clients.add(client_folder())
        self._found = finding.in_folders(self.home, clients, self.session)
        self._refiled: list[Entry] = []
        for entry in self._own:
            copies = self._found.get(entry.session, [])
            if entry.source in [found.path for found in copies]:
                continue
            if folders.is_transcript(entry.source):
                self._found[entry.session] = [*copies, Found(entry.session, entry.source)]
            elif copies:
                self._refiled.append(entry)
        self._swept = Swept(self.home, self.policy.basis())

    def _examine(self, to_capture: bool = False) -> Examination:
        by_session: dict[str, list[Entry]] = {}
        for entry in self.entries:
            by_session.setdefault(entry.session, []).append(entry)
        examined = Examination(self.policy, self._swept, self.project, self._thorough)
        if to_capture:
            examined.leave_reading_to_capture()
        for session, copies in self._found.items():
            examined.add(copies, by_session.get(session, []))
        examined.due.sort(key=lambda due: (due.modified, due.path))  # as the cleanup takes them
        return examined

    def _follow_moves(self) -> bool:
        """An archived session that turns up under another folder's name shows a rename."""
        moved = self.project is not None and moves.notice(self.home, self.project)
        followed = set()
        for entry in self._refiled:
            old, path = entry.project.root, self._found[entry.session][0].path
            if not old or old in followed or os.path.isdir(old):
                continue
            new = self.policy.places.filed_under(path)
            # One transcript carried to another project says nothing about the rest.
            left = os.path.dirname(entry.source)
            if new and folders.config_of(entry.source) and not folders.has_transcripts(left):
                with suppress(OSError, BadInputError):
                    moves.record(self.home, old, new.root)
                followed.add(old)
        return moved or bool(followed)

    def _capture(self, due: list[Due], report: Report, progress: Progress, audit: bool) -> Report:
        # Late: most sweeps find nothing to do, and need not spend 20 ms on these.
        from ccarchive.sessions.capturing import bulk
        from ccarchive.sessions.capturing.request import SWEEP, Request

        by_path = {item.path: item for item in due}
        requests = [
            Request(d.path, SWEEP, session=d.session, audit=audit, held=d.held, start=d.start)
            for d in due
        ]
        done, compactions = set(), 0
        results = bulk.capture_all(self.home, requests)
        for _, (request, result) in zip(progress(due), results, strict=True):
            item = by_path[request.path]
            if isinstance(result, bulk.Failure):
                if not result.missing:
                    report.failures.append((item.session, result.reason))
                continue
            compactions += result.compactions
            if result.status == "stored":
                report.stored.append(item.session)
            else:
                report.skipped[result.status] += 1
            if result.skipped:
                report.failures.append((item.session, f"Cannot read {result.skipped[0]}."))
            elif result.tip:
                self._swept.note_archived(result.tip, item.mark)
            done.add(item.session)
        done -= {session for session, _ in report.failures}
        holding.release(self.home, done, with_plans=False)
        health.recovered(self.home, done)
        return report._replace(compactions=compactions)
