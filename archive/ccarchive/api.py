"""The library's entry: `from ccarchive import Archive`. It prints nothing and keeps no state.

Each method imports the part that does its work, so that listing sessions does not pay the 40 ms
that it takes to load the readers, the judge and the search.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccarchive.base import projects, times
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.sessions import catalog
from ccarchive.sessions.session import Session
from ccarchive.sessions.sweeping.sweep import Progress, Report, Sweep
from ccarchive.upkeep import interrupted

if TYPE_CHECKING:
    from ccarchive.recovery.files.history import Files
    from ccarchive.recovery.files.versions import Version
    from ccarchive.recovery.point import Point
    from ccarchive.recovery.resume import Resumed
    from ccarchive.search.index import Index
    from ccarchive.search.index import Progress as IndexProgress
    from ccarchive.search.query import Hit, Query
    from ccarchive.search.ranking import Match
    from ccarchive.sessions.activity import Activity
    from ccarchive.sessions.diff import Diff
    from ccarchive.sessions.pins import Pin
    from ccarchive.sessions.snapshot import Snapshot
    from ccarchive.sessions.transcript import Transcript

Folder = str | os.PathLike[str]


def _ignore(warning: str) -> None:
    pass


@dataclass(frozen=True)
class Archive:
    home: Home

    @classmethod
    def open(cls, home: Folder | None = None) -> Archive:
        """By default, the archive that the commands and hooks use. Nothing is created."""
        if home is None:
            return cls(Home.find())
        return cls(Home(os.fspath(home)))

    def catch_up(
        self, project: Folder | Project | None = None, name: str = "", progress: Progress = iter
    ) -> Report:
        """Archive what the live transcripts have gained: all, a project's, or a named session's."""
        interrupted.finish(self.home)
        prefix = re.split("[@/]", name)[0]
        if re.fullmatch("[0-9A-Fa-f-]+", prefix) and not catalog.with_prefix(self.home, prefix):
            prefix = prefix.lower()
        if project is not None:
            project = _around(project)
        return Sweep(self.home, session=prefix, project=project).run(progress)

    def sessions(self, project: Folder | Project | None = None) -> list[Session]:
        """Most recently active first. A session that two machines have archived comes twice."""
        entries = catalog.load(self.home)
        if project is not None:
            wanted = _around(project)
            entries = [entry for entry in entries if entry.is_in(wanted)]
        return [Session(self.home, entry) for entry in entries]

    def latest(self, project: Folder | Project, compacted: bool = False) -> Session:
        """A project's most recent session; with `compacted`, one with a compaction if any has."""
        found = self.sessions(project)
        # Older versions of Claude Code file a subagent as a session of its own.
        found = [session for session in found if not session.id.startswith("agent-")] or found
        if not found:
            root = _around(project).root
            raise NotFoundError(f"No session of {root} is archived. {catalog.advice(self.home)}")
        if compacted:
            found = [session for session in found if session.compaction_count] or found
        return found[0]

    def activity(
        self, since: str | None, until: str | None, project: Folder | Project | None = None
    ) -> list[Activity]:
        """What each session did on each day of a span, oldest first. Times are as typed."""
        from ccarchive.sessions import activity

        start, end = times.span(since, until)
        seen, found = set(), []
        for session in sorted(self.sessions(project), key=lambda session: session.foreign):
            if session.active >= start and not session.damage:
                for one in activity.of_session(session, start, end):
                    # Another machine's copy of the same day is not more work.
                    if (session.id, one.first, one.last) not in seen:
                        seen.add((session.id, one.first, one.last))
                        found.append(one)
        return sorted(found, key=lambda one: one.first)

    def session(self, name: str) -> Session:
        """By its id or a prefix; SESSION/AGENT for a subagent."""
        return self.on_each_machine(name)[0]

    def on_each_machine(self, name: str) -> list[Session]:
        """A session as each machine has archived it; this machine's first."""
        session, _, agent = name.partition("/")
        entries = catalog.named(self.home, session)
        if not agent:
            return [Session(self.home, entry) for entry in entries]
        from ccarchive.sessions import resolve

        agents = {found.tip.branch: found.agent for found in resolve.threads(self.home, name)}
        return [Session(self.home, e, agents[e.branch]) for e in entries if e.branch in agents]

    def snapshot(self, name: str, before_compaction: bool = False) -> Snapshot:
        """By commit id, SESSION@2:pre, SESSION@2:post or SESSION@TIME.

        A bare session means its latest snapshot, or else the one before its latest compaction.
        """
        from ccarchive.sessions import resolve

        return resolve.snapshot(self.home, name, before_compaction)

    def snapshots_beginning(self, prefix: str) -> list[Snapshot]:
        """Those whose commit ids begin so."""
        from ccarchive.sessions import resolve

        return resolve.with_prefix(self.home, prefix)

    def file(self, path: Folder) -> Transcript:
        """A transcript file that need not be archived."""
        from ccarchive.sessions.threads import FileThread
        from ccarchive.sessions.transcript import Transcript

        return Transcript(self.home, FileThread(os.fspath(path)))

    def diff(self, name: str, number: int | None = None) -> Diff:
        """Of compaction `number`, or else of the latest in a session or snapshot."""
        from ccarchive.sessions import resolve
        from ccarchive.sessions.judging import changes

        return changes.of_thread(self.home, *resolve.compaction(self.home, name, number))

    def diff_between(self, earlier: str, later: str) -> Diff:
        """All that left the context between two snapshots of one session."""
        from ccarchive.sessions.judging import changes

        first, second = self.snapshot(earlier).thread, self.snapshot(later).thread
        if first.tip.id != second.tip.id and any(s.id == second.tip.id for s in first.snapshots()):
            raise BadInputError(
                f"{earlier} is later than {later}. Give the earlier snapshot first."
            )
        return changes.between(self.home, first, second, second.newest())

    def search(
        self,
        query: str | Query,
        within: Iterable[Session] | None = None,
        progress: IndexProgress = iter,
        warn: Callable[[str], None] = _ignore,
        refresh: bool = True,
    ) -> list[Hit]:
        """Messages that hold every word, in all sessions or `within` some. Own words come first.

        The index is brought up to date first, unless `refresh` is false.
        """
        from ccarchive.search.query import search

        return search(self._index(within, progress, warn, refresh), _query(query))

    def search_sessions(
        self,
        query: str | Query,
        within: Iterable[Session] | None = None,
        progress: IndexProgress = iter,
        warn: Callable[[str], None] = _ignore,
        refresh: bool = True,
    ) -> list[Match]:
        """The sessions that are most about the words, best first. Otherwise like `search`."""
        from ccarchive.search.ranking import rank

        return rank(self._index(within, progress, warn, refresh), _query(query))

    def _index(
        self,
        within: Iterable[Session] | None,
        progress: IndexProgress,
        warn: Callable[[str], None],
        refresh: bool,
    ) -> Index:
        from ccarchive.search.index import Index

        if within is None:
            return Index(self.home, catalog.load(self.home), progress, warn, refresh)
        return Index(self.home, [session.entry for session in within], progress, warn, refresh)

    def files(
        self, project: Folder | Project | None = None, within: Iterable[Session] | None = None
    ) -> Files:
        """The files that sessions changed: those `within`, or else the project's, or else all."""
        from ccarchive.recovery.files.history import Files

        if within is None:
            within = self.sessions(project)
        if project is not None:
            project = _around(project)
        return Files(self.home, list(within), project)

    def restore_file(
        self,
        version: Version,
        here: Folder | Project,
        target: str | None = None,
        force: bool = False,
    ) -> str:
        """Write a version to its place in the project, or to `target`. Returns the path."""
        from ccarchive.recovery.files import putting

        return putting.put_back(self.home, version, _around(here), target, force)

    def resume_point(self, snapshot: Snapshot, line: int | None = None) -> Point:
        """Where a resumed copy would end, and whether its context leaves room for a prompt."""
        from ccarchive.recovery.point import find_point

        return find_point(snapshot.thread, line)

    def resume(self, snapshot: Snapshot, point: Point, here: Folder | Project) -> Resumed:
        """Make a new session of Claude Code that goes on from there."""
        from ccarchive.recovery import resume

        folder = resume.folder_for(snapshot.thread.tip, _around(here))
        return resume.resume(snapshot.thread, point, folder)

    def pins(self, project: Folder | Project, session: str = "") -> list[Pin]:
        """The project's pins and one session's; with no session, those of all its sessions."""
        from ccarchive.sessions import pins

        found = pins.in_view(self.home, _around(project), session)
        if not pins.may_inherit(self.home, session):
            return found
        from ccarchive.memory import recall

        return recall.inherited_pins(self.home, session) + found

    def pin(self, text: str, project: Folder | Project, session: str = "") -> Pin:
        """Have words go back to the model after every compaction, in a project or one session."""
        from ccarchive.sessions import pins
        from ccarchive.store.repository import Repository

        return pins.add(Repository(self.home), text, _around(project), session)

    def unpin(self, name: str, project: Folder | Project, session: str = "") -> Pin:
        """By the pin's id, or by its text."""
        from ccarchive.sessions import pins

        return pins.remove(self.home, name, _around(project), self.pins(project, session))

    def shortener(self) -> Callable[[str], str]:
        """Gives a session's id as the commands show it: eight characters if they are enough."""
        return catalog.shortener(self.home)

    def label(self, session: str, agent: str | None = None) -> str:
        """A short name that any command takes."""
        return "/".join(filter(None, [self.shortener()(session), agent]))


def _around(given: Folder | Project) -> Project:
    if isinstance(given, Project):
        return given
    return projects.around(os.path.abspath(os.path.expanduser(given)))


def _query(given: str | Query) -> Query:
    from ccarchive.search.query import Query

    if isinstance(given, str):
        return Query(given)
    return given
