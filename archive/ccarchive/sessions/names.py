"""From what the user typed to sessions and snapshots, after catching up with the live files."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from ccarchive.base import projects, system, times
from ccarchive.base.errors import AmbiguousError, DamagedError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import shorten
from ccarchive.sessions import catalog
from ccarchive.sessions.catalog import Entry
from ccarchive.sessions.sweep import Progress, Sweep
from ccarchive.store import branches
from ccarchive.store.manifest import MAIN, POST, PRE, agent_of

if TYPE_CHECKING:
    from ccarchive.sessions.threads import ArchivedThread, Thread
    from ccarchive.store.repository import Repository
    from ccarchive.store.snapshots import StoredSnapshot

_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_ADVICE = (
    "`ccarchive log --all` lists the sessions, and `ccarchive snapshot --all` imports history."
)


def current_session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def current_project() -> Project:
    return projects.around(os.getcwd())


class Names:
    def __init__(
        self, home: Home, progress: Progress = iter, warn: Callable[[str], None] = lambda _: None
    ) -> None:
        self.home, self.progress, self.warn = home, progress, warn
        self._catalog: list[Entry] | None = None
        self._named: dict[str, list[Entry]] = {}

    @property
    def entries(self) -> list[Entry]:
        """The whole catalog, as of the last catch-up."""
        if self._catalog is None:
            self._catalog = catalog.load(self.home)
        return self._catalog

    @cached_property
    def repository(self) -> Repository:
        from ccarchive.store.repository import Repository

        return Repository(self.home)

    def sessions(self, prefix: str = "", project: Project | None = None) -> list[Entry]:
        """Every line of the matching sessions, most recently active first."""
        sweep = Sweep(self.home, session=prefix, project=project)
        for session, reason in sweep.run(self.progress).failures[:3]:
            self.warn(f"Could not catch up with session {session}: {reason}")
        self._catalog = None if prefix else sweep.entries
        return [entry for entry in sweep.entries if project is None or entry.is_in(project)]

    def short(self, session: str) -> str:
        """The id as it is shown: eight characters if they are enough."""
        if not _UUID.fullmatch(session):
            return session
        return session if session[:8] in self._shared_prefixes else session[:8]

    def label(self, thread: Thread) -> str:
        return self.short(thread.session) + (f"/{thread.agent}" if thread.agent else "")

    def lines(self, name: str | None, compacted: bool = False) -> list[Entry]:
        """A session's lines, this machine's first. With no name, the current or latest session."""
        name = name or current_session()
        if not name:
            project = current_project()
            found = self.sessions(project=project)
            if not found:
                raise NotFoundError(f"No session of {project.root} is archived. {_ADVICE}")
            name = next((e for e in found if e.compactions or not compacted), found[0]).session
        else:
            found = self._matching(name)
            if not found:
                raise NotFoundError(f"No archived session is called {name!r}. {_ADVICE}")
            if len({entry.session for entry in found}) > 1:
                raise AmbiguousError(repr(name), self._described(found))
            name = found[0].session
        return sorted((entry for entry in found if entry.session == name), key=lambda e: e.foreign)

    def threads(self, name: str | None, compacted: bool = False) -> list[ArchivedThread]:
        """SESSION or SESSION/AGENT, on each line that has it."""
        from ccarchive.store import snapshots

        lines = self.lines((name or "").partition("/")[0], compacted)
        sound = [entry for entry in lines if not entry.damage]
        if not sound:
            raise DamagedError(f"in session {lines[0].session}, {lines[0].damage}")
        tips = [tip for entry in sound if (tip := snapshots.latest(self.repository, entry.branch))]
        return self._of_agent(tips, name or "")

    def _of_agent(self, tips: list[StoredSnapshot], name: str) -> list[ArchivedThread]:
        from ccarchive.sessions.threads import ArchivedThread

        session, _, agent = name.partition("/")
        if not agent:
            return [ArchivedThread(tip) for tip in tips]
        agents = {agent_of(file) or "": file for tip in tips for file in tip.side_files}
        wanted = agent.removeprefix("agent-")
        found = [wanted] if wanted in agents else [a for a in agents if a and a.startswith(wanted)]
        if len(found) > 1:
            raise AmbiguousError(repr(name), [f"{session}/{candidate}" for candidate in found])
        if not found or not found[0]:
            raise NotFoundError(
                f"No subagent is called {agent!r}. `ccarchive log {session}` lists them."
            )
        file = agents[found[0]]
        return [ArchivedThread(tip, file) for tip in tips if file in tip.side_files]

    def thread(
        self, name: str | None, number: int | None = None, compacted: bool = False
    ) -> ArchivedThread:
        """The line that has compaction `number`. Lines that disagree about it are ambiguous."""
        threads = self.threads(name, compacted)
        having = [thread for thread in threads if len(thread.compactions) >= (number or compacted)]
        if number and len({thread.compaction(number)["uuid"] for thread in having}) > 1:
            halves = [(e, t.pair_half(number, e)) for t in having for e in (PRE, POST)]
            candidates = [f"{s.id[:10]}  {e} on {s.branch.origin}" for e, s in halves if s]
            raise AmbiguousError(f"Compaction {number} of {name or threads[0].session}", candidates)
        return (having or threads)[0]

    def snapshot(self, name: str | None, before_compaction: bool = False) -> ArchivedThread:
        """The thread as of a snapshot. A bare session means its latest snapshot, or with
        `before_compaction` the one before its latest compaction."""
        session, at, when = (name or "").rpartition("@")
        stem = session.partition("/")[0]
        if at and not (stem and any(entry.session == name for entry in self._matching(stem))):
            return self._at(session, when)
        if name and (commit := self._commit(name.partition("/")[0])):
            return self._of_agent([commit.tip], name)[0]
        thread = self.thread(name, compacted=before_compaction)
        if before_compaction and thread.compactions:
            return self._half(thread, len(thread.compactions), PRE)
        return thread

    def compaction(self, name: str, number: int | None) -> tuple[ArchivedThread, int | None]:
        """A line as of now, and which of its compactions a session or snapshot name means."""
        if "@" not in name and not self._commit(name.partition("/")[0]):
            return self.thread(name, number, compacted=True), number
        thread = self.snapshot(name)
        if thread.agent is None and thread.tip.manifest["file"] != MAIN:
            thread = type(thread)(thread.tip, thread.tip.manifest["file"])
        if not thread.compactions and not number:
            return thread, None
        return self.newest(thread), number or len(thread.compactions)

    def newest(self, thread: ArchivedThread) -> ArchivedThread:
        """The same line as of its latest snapshot."""
        from ccarchive.sessions.threads import ArchivedThread
        from ccarchive.store import snapshots

        return ArchivedThread(
            snapshots.latest(self.repository, thread.tip.branch) or thread.tip, thread.file
        )

    def _at(self, session: str, when: str) -> ArchivedThread:
        from ccarchive.sessions.threads import ArchivedThread

        if pair := re.fullmatch(r"([0-9]{1,9}):(pre|post)", when.lower()):
            event = PRE if pair[2] == "pre" else POST
            return self._half(self.thread(session, int(pair[1])), int(pair[1]), event)
        if when.isdecimal():
            raise AmbiguousError(
                f"{session}@{when}", [f"{session}@{when}:pre", f"{session}@{when}:post"]
            )
        thread = self.thread(session)
        listed = [snapshot for snapshot in thread.snapshots() if snapshot.file(thread.file)]
        limit = times.parse(when, end=True)
        found = next((snapshot for snapshot in listed if snapshot.manifest["time"] <= limit), None)
        if found is None:
            raise NotFoundError(
                f"The session's first snapshot is of {times.dated(listed[-1].manifest['time'])}. "
                f"To read an earlier moment, use `ccarchive show {session} --at TIME`."
            )
        return ArchivedThread(found, thread.file)

    def _half(self, thread: ArchivedThread, number: int, event: str) -> ArchivedThread:
        from ccarchive.sessions.threads import ArchivedThread

        found = thread.pair_half(thread.compaction(number)["number"], event)
        if found is None:
            raise NotFoundError(
                f"Compaction {number} has no {event} snapshot: it was forgotten, or its summary "
                f"is not written yet. See `ccarchive log {self.short(thread.session)}`."
            )
        return ArchivedThread(found, thread.file)

    def _commit(self, prefix: str) -> ArchivedThread | None:
        from ccarchive.sessions.threads import ArchivedThread
        from ccarchive.store import snapshots

        if not re.fullmatch(r"[0-9a-fA-F]{4,40}", prefix) or not system.listing(
            self.home.repository
        ):
            return None
        found = snapshots.with_prefix(self.repository, prefix.lower())
        sessions = self._matching(prefix)
        if not found or any(entry.session == prefix for entry in sessions):
            return None
        if len(found) > 1 or sessions:
            commits = [f"{s.id[:12]}  snapshot of {self.short(s.branch.key)}" for s in found]
            raise AmbiguousError(repr(prefix), commits + self._described(sessions))
        return ArchivedThread(found[0], MAIN)

    def _matching(self, name: str) -> list[Entry]:
        """Resolving one name asks several times, and catches up only once."""
        if name not in self._named:
            found = self.sessions(name)
            if not found and name != name.lower():
                found = self.sessions(name.lower())
            self._named[name] = [entry for entry in found if entry.session == name] or found
        return self._named[name]

    def _described(self, entries: list[Entry]) -> list[str]:
        return list({e.session: f"{e.session}  {shorten(e.title, 38)}" for e in entries}.values())

    @cached_property
    def _shared_prefixes(self) -> set[str]:
        listed = branches.names(self.home.repository, branches.SESSIONS)
        sessions = {name.rpartition("/")[2] for name in listed}
        counts = Counter(session[:8] for session in sessions)
        return {prefix for prefix, count in counts.items() if count > 1}
