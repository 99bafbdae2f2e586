"""What `diff` reports: one compaction, or all that happened between two snapshots."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.diff import facts, lost, removal
from ccarchive.diff.digest import Chapter, digest
from ccarchive.diff.facts import TaskEvent
from ccarchive.diff.findings import Finding, findings
from ccarchive.diff.lost import Losses
from ccarchive.diff.removal import Removal
from ccarchive.sessions.compaction import compactions_of
from ccarchive.sessions.diff import Diff
from ccarchive.sessions.judging import opinions
from ccarchive.sessions.judging.chapters import Chapters, identity
from ccarchive.sessions.judging.memo import Memo
from ccarchive.sessions.threads import ArchivedThread, Thread
from ccarchive.store.manifest import CompactionState
from ccarchive.transcript import given_back
from ccarchive.transcript.counts import Check


class _Judgement(NamedTuple):
    """All that needs the whole history, so that a repeated diff need not go through it."""

    losses: Losses
    findings: list[Finding]
    tasks: list[TaskEvent]


def of_thread(home: Home, thread: Thread, number: int | None = None) -> Diff:
    """The given compaction, or the latest; failing any, the tool results that were cleared."""
    if number is None and not thread.compactions:
        return _without_compaction(thread, removal.current(thread.transcript()))
    compaction = thread.compaction(number)
    chapters = Chapters(home, thread)
    found = chapters.removal(compaction)
    parent = None
    if not found.before:
        parent = chapters.parent_of(compaction)
    if not parent:
        return opinions.recalled(home, _of_compaction(chapters, compaction, found))
    ancestors, original = parent
    inherited = _of_compaction(ancestors, original, ancestors.removal(original))
    change = replace(
        inherited,
        session=thread.session,
        title=thread.title,
        compaction=compactions_of(home, thread)[compaction["number"] - 1],
        total=len(thread.compactions),
        lines_of=inherited.session,
    )
    return opinions.recalled(home, change)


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
        return _without_compaction(later, _difference(before, after))
    diffs = [of_thread(home, newest, number) for number in numbers]
    last = diffs[-1]
    if len(diffs) == 1:
        return last
    whole = _joined([one.removal for one in diffs])
    known = facts.facts_in(whole.removed, whole.before, [])
    return replace(
        last,
        removal=whole,
        facts=known._replace(open_tasks=last.facts.open_tasks),
        spans=tuple(numbers),
        incomplete=last.incomplete or any(one.unavailable for one in diffs[:-1]),
    )


def _difference(before: Removal, after: Removal) -> Removal:
    still = {(record.uuid, record.text) for record in after.kept}
    gone = [record for record in before.kept if (record.uuid, record.text) not in still]
    kept = [record for record in before.kept if (record.uuid, record.text) in still]
    emptied = {record.uuid for record in after.cleared}
    return Removal(gone, kept, cleared={record for record in gone if record.uuid in emptied})


def _joined(removals: list[Removal]) -> Removal:
    disagreements = tuple(found for one in removals for found in one.check.disagreements)
    return replace(
        removals[-1],
        removed=[record for one in removals for record in one.removed],
        cleared={record for one in removals for record in one.cleared},
        unreadable=sum(one.unreadable for one in removals),
        check=Check(sum(one.check.replies for one in removals), disagreements),
    )


def _of_compaction(chapters: Chapters, compaction: CompactionState, found: Removal) -> Diff:
    home, thread, number = chapters.home, chapters.thread, compaction["number"]
    earlier = chapters.before(number)
    chapters.save()

    @cache
    def history() -> list[Chapter]:
        return [*earlier, Chapter(thread.session, number, digest(found))]

    if all(chapter.session == thread.session for chapter in earlier):
        sizes = [len(chapter.digest.said) for chapter in earlier]
        basis = f"{identity(compaction)} {sizes} {len(found.kept)} {len(found.summary)}"
        memo = Memo(home, thread, "judgement")
        judgement = memo.value(str(number), basis, _Judgement, lambda: _judgement(history()))
        memo.save()
    else:
        # Cached under this session, another one's words would outlive its `forget`.
        judgement = _judgement(history())
    transcript = thread.transcript(compaction)
    after = transcript.opening(transcript.index_of(compaction["uuid"]) or 0)
    return Diff(
        session=thread.session,
        agent=thread.agent,
        title=thread.title,
        removal=found,
        facts=facts.facts_in(found.removed, found.before, judgement.tasks),
        compaction=compactions_of(home, thread)[number - 1],
        total=len(thread.compactions),
        losses=judgement.losses,
        findings=tuple(judgement.findings),
        given_back=tuple(given_back.found_in(after)),
        unavailable=not found.before,
        incomplete=chapters.incomplete or thread.history(compaction).gap,
        history=history,
    )


def _judgement(history: list[Chapter]) -> _Judgement:
    last = history[-1].digest
    lacking = []
    if last.summary:
        lacking = findings(history, last.summary, last.kept)
    tasks = [event for chapter in history for event in chapter.digest.work.tasks]
    return _Judgement(lost.losses(history), lacking, tasks)


def _without_compaction(thread: Thread, found: Removal) -> Diff:
    known = facts.facts_in(found.removed, found.before, [])
    return Diff(
        thread.session, thread.agent, thread.title, found, known, total=len(thread.compactions)
    )
