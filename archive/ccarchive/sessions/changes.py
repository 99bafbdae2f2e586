"""What `diff` reports: one compaction, or all that happened between two snapshots."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.diff import facts, lost, removal
from ccarchive.diff.digest import Chapter, digest
from ccarchive.diff.facts import Facts
from ccarchive.diff.lost import Losses, Lost
from ccarchive.diff.removal import Removal
from ccarchive.sessions.chapters import Chapters
from ccarchive.sessions.threads import ArchivedThread, Thread
from ccarchive.store.manifest import CompactionState
from ccarchive.transcript.records import Record


@dataclass(frozen=True)
class Diff:
    session: str
    agent: str | None
    title: str
    removal: Removal
    facts: Facts
    compaction: CompactionState | None = None
    total: int = 0
    spans: list[int] = field(default_factory=list)  # the compactions, if more than one
    losses: Losses = field(default_factory=lambda: Losses([], [], 0))
    lines_of: str = ""  # the session that the lines refer to, if not this one
    unavailable: bool = False
    incomplete: bool = False

    @property
    def removed(self) -> tuple[Record, ...]:
        return tuple(self.removal.removed)

    @property
    def kept(self) -> tuple[Record, ...]:
        return tuple(self.removal.kept)

    @property
    def summary(self) -> str:
        return self.removal.summary

    @property
    def lost(self) -> tuple[Lost, ...]:
        return tuple(self.losses.lost)


def of_thread(home: Home, thread: Thread, number: int | None = None) -> Diff:
    """The given compaction, or the latest; failing any, the tool results that were cleared."""
    if number is None and not thread.compactions:
        return _without_compaction(thread, removal.current(thread.transcript()))
    compaction = thread.compaction(number)
    chapters = Chapters(home, thread)
    found = chapters.removal(compaction)
    if not found.before and (parent := chapters.parent_of(compaction)):
        inherited = _of_compaction(*parent, parent[0].removal(parent[1]))
        return replace(
            inherited,
            session=thread.session,
            title=thread.title,
            compaction=compaction,
            total=len(thread.compactions),
            lines_of=inherited.session,
        )
    return _of_compaction(chapters, compaction, found)


def between(
    home: Home, earlier: ArchivedThread, later: ArchivedThread, newest: ArchivedThread
) -> Diff:
    """`earlier` and `later` end at the two snapshots; `newest` at the tip of their line."""
    if (earlier.session, earlier.file) != (later.session, later.file):
        raise BadInputError(
            "The two snapshots must be of one session. See `ccarchive log SESSION`."
        )
    passed = {c["uuid"] for c in earlier.compactions if c["paired"]}
    numbers = [c["number"] for c in later.compactions if c["paired"] and c["uuid"] not in passed]
    if not numbers:
        before, after = removal.current(earlier.transcript()), removal.current(later.transcript())
        still = {(record.uuid, record.text) for record in after.kept}
        gone = [record for record in before.kept if (record.uuid, record.text) not in still]
        emptied = {record.uuid for record in after.cleared}
        kept = [record for record in before.kept if (record.uuid, record.text) in still]
        cleared = {record for record in gone if record.uuid in emptied}
        return _without_compaction(later, Removal(gone, kept, cleared=cleared))
    diffs = [of_thread(home, newest, number) for number in numbers]
    last = diffs[-1]
    if len(diffs) == 1:
        return last
    whole = replace(
        last.removal,
        removed=[record for one in diffs for record in one.removal.removed],
        cleared={record for one in diffs for record in one.removal.cleared},
        unreadable=sum(one.removal.unreadable for one in diffs),
    )
    known = facts.facts_in(whole.removed, whole.before, [])
    return replace(
        last,
        removal=whole,
        facts=known._replace(open_tasks=last.facts.open_tasks),
        spans=numbers,
        incomplete=last.incomplete or any(one.unavailable for one in diffs[:-1]),
    )


def _of_compaction(chapters: Chapters, compaction: CompactionState, found: Removal) -> Diff:
    thread, number = chapters.thread, compaction["number"]
    history = [*chapters.before(number), Chapter(thread.session, number, digest(found))]
    losses = lost.losses(history)
    chapters.save()
    tasks = [event for chapter in history for event in chapter.digest.work.tasks]
    return Diff(
        session=thread.session,
        agent=thread.agent,
        title=thread.title,
        removal=found,
        facts=facts.facts_in(found.removed, found.before, tasks),
        compaction=compaction,
        total=len(thread.compactions),
        losses=losses,
        unavailable=not found.before,
        incomplete=chapters.incomplete or thread.history(compaction).gap,
    )


def _without_compaction(thread: Thread, found: Removal) -> Diff:
    known = facts.facts_in(found.removed, found.before, [])
    return Diff(
        thread.session, thread.agent, thread.title, found, known, total=len(thread.compactions)
    )
