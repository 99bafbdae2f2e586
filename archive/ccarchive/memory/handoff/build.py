"""Building a handoff from the archive. All of it is quoted, and what is unknown stays empty."""

from __future__ import annotations

import os
from typing import NamedTuple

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
from ccarchive.sessions.memo import Memo
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.transcript.records import Record

_VERSION = 1  # raise it when a Standing would come out differently
_MOST_TESTS = 10
_MOST_FINDINGS = 5


class Standing(NamedTuple):
    """The part of a handoff that follows from the transcript alone, and so can be cached."""

    branch: str
    goal: Item | None
    first_request: Item | None
    latest_request: Item | None
    next_action: Item | None
    conclusions: list[Item]
    findings: list[Item]
    summary: Item | None
    pending: list[Item]


def build(home: Home, thread: ArchivedThread, folder: str) -> Handoff:
    """`folder` is where the project lies now; the files are hashed there."""
    chapters = earlier_words.history(home, thread)
    inherited = received.by(home, thread, chapters)
    digests = [chapter.digest for chapter in chapters]
    plans = [plan for digest in digests for plan in digest.plans]
    recorded = Project(**thread.tip.manifest["project"])
    pinned = pins.active(thread.tip.repository, recorded, [thread.session])
    # A project's pins reach the next session anyway. This session's go with its words.
    own_pins = [Item(pin.text, session=thread.session[:8]) for pin in pinned if pin.session]

    memo = Memo(home, thread, "handoff")
    basis = f"{_VERSION} {thread.stored.tree!r} {[chapter.session for chapter in chapters]}"
    now = memo.value("standing", basis, Standing, lambda: _standing(thread, chapters))
    memo.save()
    goal = now.goal
    if inherited.goal and not goal:
        goal = Item(inherited.goal)
    return Handoff(
        session=thread.session,
        created=times.stamp(),
        branch=now.branch,
        goal=goal,
        first_request=_unless_same(now.first_request, goal),
        latest_request=_unless_same(now.latest_request, goal),
        next_action=now.next_action,
        conclusions=now.conclusions,
        findings=now.findings,
        summary=now.summary,
        plan=next((Item(plan.text, plan.line) for plan in reversed(plans)), None),
        pins=[pin.text for pin in pinned],
        decisions=_decisions(thread, chapters, inherited) + own_pins,
        pending=now.pending,
        tasks=_open_tasks(digests),
        files=_files(digests, recorded, projects.checkout(folder)),
        tests=_tests(digests),
    )


def _standing(thread: ArchivedThread, chapters: list[Chapter]) -> Standing:
    digests = [chapter.digest for chapter in chapters]
    said = [spoken.said for spoken in spoken_in(chapters)]
    messages = removal.current(thread.transcript()).before
    summary, turns = _summary(messages), standing.turns_in(messages)
    first = standing.first_request(said, [plan for digest in digests for plan in digest.plans])
    return Standing(
        branch=next((one.git_branch for one in reversed(messages) if one.git_branch), ""),
        goal=standing.summarised_goal(summary) or first,
        first_request=first,
        latest_request=standing.latest_request(said),
        next_action=standing.next_action(turns, said, _open_tasks(digests), summary),
        conclusions=standing.conclusions(turns),
        findings=_findings(thread, chapters),
        summary=summary,
        pending=pending.pending(messages, said),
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


def _files(digests: list[Digest], recorded: Project, root: str) -> list[File]:
    tops = [recorded.root]
    if os.path.isdir(recorded.launch):
        tops.insert(0, projects.checkout(recorded.launch))
    last_edits = {edit.text: edit.line for digest in digests for edit in digest.work.edited}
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
