"""Capturing a whole session: its transcript and side files, as one or more snapshots."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from ccarchive.base import system, times
from ccarchive.base.config import Config
from ccarchive.base.errors import DamagedError
from ccarchive.base.projects import Project
from ccarchive.claude import folders
from ccarchive.sessions import forgotten, ingest
from ccarchive.sessions.ingest import Cut
from ccarchive.sessions.policy import Policy, Verdict
from ccarchive.store import frames, snapshots, spare
from ccarchive.store.branches import DAMAGED, FORMAT, SESSIONS, Branch
from ccarchive.store.manifest import MAIN, PRE, CompactionState, Manifest, ProjectState, agent_of
from ccarchive.store.repository import FOREVER, Repository
from ccarchive.store.snapshots import StoredFile, StoredSnapshot
from ccarchive.transcript.outline import Outline

SWEEP = "sweep"


class Request(NamedTuple):
    path: str
    event: str
    trigger: str | None = None
    launch: str = ""
    session: str = ""  # default: the file's stem
    by_name: bool = False  # the user asked for this very session, forgotten or not
    audit: bool = False  # also check, and heal, the frames already stored
    patience: float = FOREVER
    held: str = ""  # the transcript's held twin; `path` is still what is recorded as its source
    start: folders.Beginning | None = None  # if it has been read already

    @property
    def readable(self) -> str:
        return folders.readable(self.path, self.held)


class Outcome(NamedTuple):
    status: str  # stored, unchanged, empty, excluded or forgotten
    tip: str | None = None
    snapshots: int = 0
    compactions: int = 0
    plans: tuple[str, ...] = ()


def capture(
    repository: Repository, config: Config, request: Request, policy: Policy | None = None
) -> Outcome:
    """One `policy` can serve many captures, and then looks at each folder only once."""
    policy = policy or Policy(repository.home, config)
    session = request.session or folders.session_of(request.path)
    start = request.start or folders.beginning(request.readable)
    place = policy.places.of_transcript(request.path, start, request.launch, session, request.held)
    policy.remember(place)
    verdict = policy.verdict(place)
    if verdict is Verdict.EXCLUDED or (verdict is Verdict.FORGOTTEN and not request.by_name):
        return Outcome(verdict.value)
    with repository.writing(session, request.patience):
        # Asked again under the lock: a `forget` may have come in between.
        if forgotten.is_forgotten(repository, session, request.readable):
            if not request.by_name:
                return Outcome("forgotten")
            forgotten.lift(repository, session)
        branch = repository.own(SESSIONS, session)
        try:
            return _Capture(repository, branch, request, place.project, start.marks(session)).run()
        except DamagedError:
            _make_writable(repository, branch)
            return _Capture(repository, branch, request, place.project, start.marks(session)).run()


def _make_writable(repository: Repository, branch: Branch) -> None:
    """Damage must not stop new bytes being saved: repair the branch, or set it aside."""
    repository.restore_structure(branch)
    tip = None
    with suppress(DamagedError):
        tip = repository.tip(branch)
        if last := snapshots.latest(repository, branch):
            for file in last.files.values():
                frames.load(repository, file.tree)
            last.compactions  # noqa: B018
            return
    if tip:
        repository.write_ref(Branch(DAMAGED, os.urandom(6).hex(), branch.key).ref, tip)
    repository.delete(branch)


class _Capture:
    def __init__(
        self,
        repository: Repository,
        branch: Branch,
        request: Request,
        project: Project,
        roots: list[str],
    ) -> None:
        self.repository, self.branch, self.request = repository, branch, request
        self.last: StoredSnapshot | None = snapshots.latest(repository, branch)
        if self.last is None and os.path.exists(spare.path(repository.root, branch)):
            raise DamagedError(f"{branch.ref} is missing")
        self.before = self.last.files if self.last else {}
        self.tip = self.last.id if self.last else None
        self.compactions = self.last.compactions if self.last else []
        self.known = len(self.compactions)
        self.written = 0
        old = self.last.manifest if self.last else None
        title = (old["title_source"], old["title"]) if old else ("prompt", "")
        self.outline = Outline(branch.key.startswith("agent-"), title)
        self.outline.plans.update(old["plans"] if old else [])
        self.roots = sorted({*(old["roots"] if old else []), *roots} - {""})
        self.active = old["active"] if old else ""
        self.project = ProjectState(root=project.root, remote=project.remote, launch=project.launch)
        if old and (not project.root or project.launch == old["project"]["launch"]):
            # A deleted worktree or a moved checkout no longer says which project it was.
            self.project = self.project if os.path.isdir(project.launch) else old["project"]

    def run(self) -> Outcome:
        with system.open_regular(self.request.readable) as file:
            modified = os.fstat(file.fileno()).st_mtime
            main = self._store(MAIN, file, self.outline) if _has_content(file) else None
        if main is None and MAIN not in self.before:
            return Outcome("empty")
        main = main or ingest.Stored(self.before[MAIN], [])
        self.modified = times.stamp(min(max(modified, 86400 * 366), time.time()))
        self.active = self.outline.last_time or self.active or self.modified
        # Tasks are deleted when they are done with; the rest goes only when the client cleans up.
        now = {name: file for name, file in self.before.items() if not name.startswith("tasks/")}
        now[MAIN] = main.file
        cuts = [(MAIN, cut) for cut in main.cuts] + self._store_side_files(now)
        committed = self.before
        for name, cut in cuts:
            if self._commit_pair(name, cut, state := {**now, name: cut.file}):
                committed = state if name == MAIN else {}
        if now != committed:
            when = self.modified if self.request.event == SWEEP else times.stamp()
            self._commit(now, self.request.event, when, self.request.trigger)
        if self.written and self.tip:
            self.repository.move(self.branch, self.tip)
        return Outcome(
            "stored" if self.written else "unchanged",
            self.tip,
            self.written,
            len(self.compactions) - self.known,
            tuple(sorted(self.outline.plan_names)),
        )

    def _store(self, name: str, file: BinaryIO, outline: Outline | None) -> ingest.Stored:
        previous = self.before.get(name)
        trust_stat = name != MAIN or self.request.event == SWEEP
        stored = ingest.store(self.repository, file, previous, outline, trust_stat)
        if previous and self.request.audit:
            ingest.heal(self.repository, file, stored.file)
        return stored

    def _store_side_files(self, now: dict[str, StoredFile]) -> list[tuple[str, Cut]]:
        cuts = []
        for name, path in sorted(
            folders.side_files(
                self.request.path, self.outline.plan_names, self.request.held
            ).items()
        ):
            try:
                file = system.open_regular(path, follow=False)
            except OSError:
                continue  # gone or unreadable; the transcript must be saved all the same
            with file:
                stored = self._store(name, file, Outline(True) if agent_of(name) else None)
            now[name] = stored.file
            cuts += [(name, cut) for cut in stored.cuts]
        return cuts

    def _commit_pair(self, name: str, cut: Cut, state: dict[str, StoredFile]) -> bool:
        """Commit one half of a compaction's pair, unless it has that half already."""
        boundary = cut.boundary
        of_file = [known for known in self.compactions if known["file"] == name]
        compaction = next((known for known in of_file if known["uuid"] == boundary.uuid), None)
        if compaction and (cut.event == PRE or compaction["paired"]):
            return False
        if compaction is None:
            compaction = CompactionState(
                file=name,
                number=len(of_file) + 1,
                uuid=boundary.uuid,
                time=boundary.time or self.modified,
                trigger=boundary.trigger,
                tokens_before=boundary.tokens_before,
                tokens_after=boundary.tokens_after,
                generation=0,
                paired=False,
            )
            self.compactions.append(compaction)
        compaction["generation"] = cut.file.state["generation"]
        compaction["paired"] = cut.event != PRE
        self._commit(state, cut.event, compaction["time"], boundary.trigger, compaction)
        return True

    def _commit(
        self,
        state: dict[str, StoredFile],
        event: str,
        when: str,
        trigger: str | None,
        compaction: CompactionState | None = None,
    ) -> None:
        manifest = Manifest(
            format=FORMAT,
            session=self.branch.key,
            event=event,
            time=when,
            captured=time.time_ns(),
            trigger=trigger,
            compaction=compaction["number"] if compaction else None,
            file=compaction["file"] if compaction else MAIN,
            project=self.project,
            title=self.outline.title,
            title_source=self.outline.title_source,
            active=self.active,
            source=self.request.path,
            roots=self.roots,
            plans=sorted(self.outline.plan_names),
            transcript=state[MAIN].state,
        )
        self.tip = snapshots.write(self.repository, self.tip, manifest, state, self.compactions)
        self.written += 1


def _has_content(file: BinaryIO) -> bool:
    return any(block.strip() for block in iter(lambda: file.read(1 << 16), b""))
