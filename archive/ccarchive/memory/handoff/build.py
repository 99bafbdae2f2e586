"""Building a handoff from the archive. All of it is quoted, and what is unknown stays empty."""

from __future__ import annotations

import os

from ccarchive.base import projects, times
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.diff import facts, removal
from ccarchive.diff.digest import Chapter, Digest, spoken_in
from ccarchive.diff.findings import findings
from ccarchive.memory import earlier_words, received
from ccarchive.memory.handoff import check, pending, sections, standing, wording
from ccarchive.memory.handoff.form import File, Handoff, Item, Test
from ccarchive.sessions import pins
from ccarchive.sessions.judging.memo import Memo
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.transcript.records import Record

_VERSION = 2  # raise it when `_from_transcript` would come out differently
_MOST_TESTS = 10
_MOST_FINDINGS = 5


def build(home: Home, thread: ArchivedThread, folder: str) -> Handoff:
    """`folder` is where the project lies now; the files are hashed there."""
    chapters = earlier_words.history(home, thread)
    memo = Memo(home, thread, "handoff")
    basis = f"{_VERSION} {thread.stored.tree!r} {[chapter.session for chapter in chapters]}"
    handoff = memo.value("open", basis, Handoff, lambda: _from_transcript(thread, chapters))
    memo.save()

    inherited = received.by(home, thread, chapters)
    if inherited.goal and not handoff.goal:
        handoff = handoff._replace(goal=Item(inherited.goal))
    recorded = Project(**thread.tip.manifest["project"])
    pinned = pins.active(thread.tip.repository, recorded, [thread.session])
    # A project's pins reach the next session anyway. This session's go with its words.
    own_pins = [Item(pin.text, session=thread.session[:8]) for pin in pinned if pin.session]
    return handoff._replace(
        created=times.stamp(),
        pins=[pin.text for pin in pinned],
        decisions=_decisions(thread, chapters, inherited) + own_pins,
        files=_files(chapters, recorded, projects.checkout(folder)),
    )


def _from_transcript(thread: ArchivedThread, chapters: list[Chapter]) -> Handoff:
    """The part that changes only when the transcript does, and so can be cached."""
    digests = [chapter.digest for chapter in chapters]
    said = [spoken.said for spoken in spoken_in(chapters)]
    plans = [plan for digest in digests for plan in digest.plans]
    messages = removal.current(thread.transcript()).before
    summary, turns, tasks = _summary(messages), standing.turns_in(messages), _open_tasks(digests)
    first = standing.first_request(said, plans)
    goal = standing.summarised_goal(summary) or first
    return Handoff(
        session=thread.session,
        created="",
        branch=next((one.git_branch for one in reversed(messages) if one.git_branch), ""),
        goal=goal,
        first_request=_unless_same(first, goal),
        latest_request=_unless_same(standing.latest_request(said), goal),
        next_action=standing.next_action(turns, said, tasks, summary),
        conclusions=standing.conclusions(turns),
        findings=_findings(thread, chapters),
        summary=summary,
        plan=next((Item(plan.text, plan.line) for plan in reversed(plans)), None),
        pins=[],
        decisions=[],
        pending=pending.pending(messages, said),
        tasks=tasks,
        files=[],
        tests=_tests(digests),
    )


def _unless_same(item: Item | None, other: Item | None) -> Item | None:
    if item == other:
        return None
    return item


def _summary(messages: list[Record]) -> Item | None:
    for message in reversed(messages):
        if message.kind == "summary" and sections.own_text(message.text):
            return Item(sections.own_text(message.text), message.line)
    return None


def _decisions(
    thread: ArchivedThread, chapters: list[Chapter], inherited: received.Received
) -> list[Item]:
    """The summary goes along only in part, so the words are not held against it."""
    ranked = earlier_words.ranked(thread, chapters, inherited.words, None)
    room = wording.ROOM_FOR_WORDS
    found = []
    for words in earlier_words.oldest_first(earlier_words.fitting(ranked, room, thread.session)):
        found.append(Item(words.text, words.line or None, words.question, words.session))
    return found


def _findings(thread: ArchivedThread, chapters: list[Chapter]) -> list[Item]:
    own = [chapter for chapter in chapters if chapter.session == thread.session]
    return [Item(finding.text, finding.line) for finding in findings(own, None)[:_MOST_FINDINGS]]


def _open_tasks(digests: list[Digest]) -> list[Item]:
    events = [event for digest in digests for event in digest.work.tasks]
    return [Item(task.text, task.line) for task in facts.open_tasks(events)]


def _tests(digests: list[Digest]) -> list[Test]:
    """The last run of each command."""
    runs = {run.text: run for digest in digests for run in digest.work.tests}
    found = []
    for run in sorted(runs.values(), key=lambda run: run.line):
        if run.time and times.local(run.time):
            found.append(Test(run.text, run.exit_code, run.time, run.line))
    return found[-_MOST_TESTS:]


def _files(chapters: list[Chapter], recorded: Project, root: str) -> list[File]:
    tops = [recorded.root]
    if os.path.isdir(recorded.launch):
        tops.insert(0, projects.checkout(recorded.launch))
    last_edits = {
        edit.text: edit.line for chapter in chapters for edit in chapter.digest.work.edited
    }
    found = {}
    for path, line in last_edits.items():
        relative = _relative(path, tops)
        sha256 = check.is_inside(root, relative) and check.sha256_of(root, relative)
        if sha256:
            found[relative] = File(relative, sha256, line)
    return list(found.values())


def _relative(path: str, tops: list[str]) -> str:
    """Empty if it lies in none of them. The path may be from another operating system."""
    if os.path.isabs(path) and "\0" not in path:
        path = os.path.realpath(path)
    for top in filter(None, tops):
        if path.startswith((f"{top}/", f"{top}\\")):
            return path[len(top) + 1 :].replace("\\", "/")
    return ""
