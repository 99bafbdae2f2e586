"""Turning a session's live files into snapshots: a pair for each new compaction, then the rest."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

from ccarchive.base import system, times
from ccarchive.base.errors import DamagedError
from ccarchive.claude import folders
from ccarchive.sessions.capturing import ingest, pairs
from ccarchive.sessions.capturing.ingest import Cut, Live
from ccarchive.sessions.capturing.request import SWEEP, Outcome, Subject
from ccarchive.store import branches, frames, snapshots, trees
from ccarchive.store.branches import FORMAT, SESSIONS, Branch
from ccarchive.store.framing import Framer
from ccarchive.store.manifest import MAIN, CompactionState, Manifest, ProjectState, agent_of
from ccarchive.store.repository import Repository
from ccarchive.store.snapshots import StoredFile, StoredSnapshot
from ccarchive.transcript import lines
from ccarchive.transcript.outline import Outline

if TYPE_CHECKING:
    from ccarchive.secrets.eraser import Eraser

Files = dict[str, StoredFile]
# Tasks are deleted when they are done with; the rest goes only when Claude Code cleans up.
_DELETED_ON_PURPOSE = ("tasks/", "task-lists/")
_EARLIEST_TIME = 86400 * 366


class Recording:
    def __init__(
        self,
        repository: Repository,
        branch: Branch,
        subject: Subject,
        eraser: Eraser | None,
        last: StoredSnapshot | None,
        tip: str | None,
    ) -> None:
        """It goes on from `last`, which is the snapshot at `tip` unless that is damaged."""
        self.repository, self.request, self.eraser = repository, subject.request, eraser
        self.session, self.tip = subject.session, tip
        self.elsewhere: list[StoredSnapshot] = []
        if not subject.only_here:
            self.elsewhere = _other_lines(repository, branch)
        self.skipped: list[str] = []
        self.written = 0
        self.before: Files = {}
        self.compactions: list[CompactionState] = []
        self.builder = trees.Builder(repository.objects, {})
        self.outline = _outline(subject, last)
        self.outline.plans.update(folders.named_task_lists(self.session))
        self.roots = set(subject.start.marks(self.session)) - {""}
        self.active = self.modified = ""
        project = subject.project
        self.project = ProjectState(root=project.root, remote=project.remote, launch=project.launch)
        if last:
            self._go_on_from(last, subject)

    def run(self) -> Outcome:
        known_compactions = len(self.compactions)
        main = self._store_transcript()
        if main is None:
            return Outcome("empty")
        now = {n: file for n, file in self.before.items() if not n.startswith(_DELETED_ON_PURPOSE)}
        now[MAIN] = main.file
        cuts = [(MAIN, cut) for cut in main.cuts] + self._store_side_files(now)
        twin = self._twin_elsewhere(now)
        if twin:
            self.tip = twin.id
        else:
            self._commit_all(now, cuts)
        status = "unchanged"
        if self.written:
            status = "stored"
        compactions = len(self.compactions) - known_compactions
        plans = tuple(sorted(self.outline.plan_names))
        return Outcome(status, self.tip, self.written, compactions, plans, tuple(self.skipped))

    def _go_on_from(self, last: StoredSnapshot, subject: Subject) -> None:
        old = last.manifest
        self.before, self.compactions = last.files, last.compactions
        self.builder = trees.Builder(self.repository.objects, last.side_lists)
        self.outline.plans.update(old["plans"])
        self.roots.update(old["roots"])
        self.active = old["active"]
        # A deleted worktree or a moved checkout no longer says which project it was.
        project = subject.project
        says_nothing_new = not project.root or project.launch == old["project"]["launch"]
        if says_nothing_new and not os.path.isdir(project.launch):
            self.project = old["project"]

    def _store_transcript(self) -> ingest.Stored | None:
        with system.open_regular(self.request.readable) as file:
            live = Live(file, self.eraser)
            if _has_content(file):
                stored = self._store(MAIN, live, self.outline)
            elif MAIN in self.before:
                stored = ingest.Stored(self.before[MAIN], [])
            else:
                return None
        self.modified = times.stamp(min(max(live.status.st_mtime, _EARLIEST_TIME), time.time()))
        self.active = self.outline.last_time or self.active or self.modified
        return stored

    def _store_side_files(self, now: Files) -> list[tuple[str, Cut]]:
        cuts = []
        paths = folders.side_files(self.request.path, self.outline.plan_names, self.request.held)
        for name, path in sorted(paths.items()):
            try:
                file = system.open_regular(path, follow=False)
            except FileNotFoundError:
                continue
            except OSError:  # the transcript must be saved all the same
                self.skipped.append(path)
                continue
            outline = None
            if agent_of(name):
                outline = Outline(subagent=True)
            with file:
                stored = self._store(name, Live(file, self.eraser), outline)
            now[name] = stored.file
            cuts += [(name, cut) for cut in stored.cuts]
        return cuts

    def _store(self, name: str, live: Live, outline: Outline | None) -> ingest.Stored:
        previous = self.before.get(name)
        may_trust_stat = name != MAIN or self.request.event == SWEEP
        if previous and may_trust_stat and live.seems_to_be(previous):
            return ingest.Stored(previous, [])
        framer = Framer(self.repository)
        for snapshot in self.elsewhere:
            file = snapshot.file(name)
            with suppress(DamagedError):
                if file:
                    framer.offer(frames.load(self.repository, file.tree))
        return ingest.store(framer, live, previous, outline)

    def _twin_elsewhere(self, now: Files) -> StoredSnapshot | None:
        """A machine with a copy of another's files starts no line until it has something new."""
        if self.tip:
            return None
        for snapshot in self.elsewhere:
            if _hashes(now) <= _hashes(snapshot.files) and snapshot.is_whole():
                return snapshot
        return None

    def _commit_all(self, now: Files, cuts: list[tuple[str, Cut]]) -> None:
        is_committed = now == self.before
        for name, cut in cuts:
            compaction = pairs.lacking(self.compactions, name, cut, self.modified)
            if compaction:
                state = {**now, name: cut.file}
                self._commit(state, cut.event, compaction["time"], cut.boundary.trigger, compaction)
                # A subagent's pair is not the session's own latest snapshot.
                is_committed = name == MAIN and state == now
        if is_committed:
            return
        when = times.stamp()
        if self.request.event == SWEEP:
            when = self.modified
        self._commit(now, self.request.event, when, self.request.trigger)

    def _commit(
        self,
        files: Files,
        event: str,
        when: str,
        trigger: str | None,
        compaction: CompactionState | None = None,
    ) -> None:
        manifest = Manifest(
            format=FORMAT,
            session=self.session,
            event=event,
            time=when,
            captured=time.time_ns(),
            trigger=trigger,
            compaction=None,
            file=MAIN,
            project=self.project,
            title=self.outline.title,
            title_source=self.outline.title_source,
            active=self.active,
            source=self.request.path,
            roots=sorted(self.roots),
            plans=sorted(self.outline.plan_names),
            transcript=files[MAIN].state,
        )
        if compaction:
            manifest["compaction"], manifest["file"] = compaction["number"], compaction["file"]
        tree = self.builder.put(manifest, files, self.compactions)
        self.tip = trees.commit(self.repository.objects, tree, self.tip, manifest)
        self.written += 1


def _other_lines(repository: Repository, own: Branch) -> list[StoredSnapshot]:
    """The latest snapshots that other machines have of this session."""
    found: list[StoredSnapshot] = []
    for branch in branches.with_key(repository.root, SESSIONS, own.key):
        if branch != own:
            found += islice(snapshots.readable_history(repository, branch), 1)
    return found


def _outline(subject: Subject, last: StoredSnapshot | None) -> Outline:
    is_subagent = subject.session.startswith("agent-")
    if last is None or _is_another_conversation(subject, last.manifest):
        return Outline(is_subagent)
    return Outline(is_subagent, (last.manifest["title_source"], last.manifest["title"]))


def _is_another_conversation(subject: Subject, old: Manifest) -> bool:
    """Under a reused id. A file that was cut, or deleted and written on, opens with a reply."""
    first_uuid = subject.start.first_uuid
    if not first_uuid or not old["roots"] or first_uuid in old["roots"]:
        return False
    with system.open_regular(subject.request.readable) as file:
        for line, _ in lines.pieces(file.readline, lines.MAX_LINE_BYTES):
            for record in lines.parse(line)[0]:
                if record.get("uuid"):
                    return not (record.get("parentUuid") or record.get("logicalParentUuid"))
    return False


def _hashes(files: Files) -> set[tuple[str, str]]:
    return {(name, file.state["sha256"]) for name, file in files.items()}


def _has_content(file: BinaryIO) -> bool:
    return any(not block.isspace() for block in iter(lambda: file.read(4096), b""))
