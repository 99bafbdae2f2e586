"""Building a handoff from the transcript. Nothing is inferred, and what is unknown stays empty."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from ccarchive.base import projects, times
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.diff import facts, lost, removal
from ccarchive.diff.digest import Digest, Said, digest
from ccarchive.diff.judge import decisions, terms
from ccarchive.memory.handoff import check
from ccarchive.sessions import pins
from ccarchive.sessions.chapters import Chapters
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.transcript.lines import items, mapping, string
from ccarchive.transcript.records import Record

Item = dict[str, Any]
_MOST_TESTS = 10


def build(home: Home, thread: ArchivedThread, folder: str) -> Item:
    """`folder` is where the project lies now; the files are hashed there."""
    chapters = Chapters(home, thread)
    now = removal.current(thread.transcript())
    digests = [*(chapter.digest for chapter in chapters.before(None)), digest(now)]
    chapters.save()
    everything = list({(s.uuid or s.time, s.text): s for d in digests for s in d.said}.values())
    prompts = [said for said in everything if said.route == "prompt"]
    requests = [said for said in prompts if len(terms.terms(said.text[:500])) > 1] or prompts
    plans = [said for said in everything if said.route == "plan"]
    tasks = [_item(*task) for task in facts.open_tasks(t for d in digests for t in d.work.tasks)]
    tests = {test.text: test for d in digests for test in d.work.tests if times.local(test.time)}
    recorded = Project(**thread.tip.manifest["project"])
    return {
        "version": 1,
        "session": thread.session,
        "createdAt": times.stamp(),
        "goal": _quoted(requests[0]) if requests else None,
        "latestRequest": _quoted(requests[-1]) if len(requests) > 1 else None,
        "approvedPlan": _item(plans[-1].text, plans[-1].line) if plans else None,
        "pins": [
            pin.text for pin in pins.active(thread.tip.repository, recorded, [thread.session])
        ],
        "decisions": [_decision(said, spans) for said, spans in lost.standing(everything)],
        "pendingDecisions": list(_pending(everything, now.before)),
        "openTasks": tasks,
        "nextAction": _unanswered(now.before) or next(iter(tasks), None),
        "files": _files(digests, recorded, projects.checkout(folder)),
        "testEvidence": [
            {
                "command": test.text,
                "exitCode": test.exit_code,
                "checkedAt": test.time,
                "line": test.line,
            }
            for test in sorted(tests.values(), key=lambda test: test.line)[-_MOST_TESTS:]
        ],
    }


def _item(text: str, line: int) -> Item:
    return {"text": text, "line": line}


def _quoted(said: Said) -> Item:
    return _item(said.text, said.line)


def _decision(said: Said, spans: list[terms.Span]) -> Item:
    question = decisions.question(said)
    return _item(lost.excerpt(said.text, spans), said.line) | (
        {"asked": question} if question else {}
    )


def _unanswered(messages: list[Record]) -> Item | None:
    """The last prompt, if the session stopped before any reply to it."""
    last = next((m for m in reversed(messages) if m.words or m.model), None)
    if last and last.kind == "user" and last.words:
        return _item(last.words[0].text, last.line)
    return None


def _pending(everything: list[Said], messages: list[Record]) -> Iterator[Item]:
    """Questions to the user that got no answer, and a plan that got no approval."""
    for index, said in enumerate(everything):
        for question in decisions.questions_in(said.asked) if said.route == "prompt" else []:
            if not decisions.is_settled(question, everything[index:]):
                yield _item(question, said.asked_line)
    answered = {said.asked for said in everything if said.route == "answer"}
    plan = reply = None
    for message in messages:
        for call in message.calls:
            if call.tool == "AskUserQuestion":
                asked = (
                    string(mapping(q).get("question")) for q in items(call.input.get("questions"))
                )
                later = [said for said in everything if said.line > message.line and not said.asked]
                for question in asked:
                    if (
                        question
                        and question not in answered
                        and not decisions.is_settled(question, later)
                    ):
                        yield _item(question, message.line)
            elif call.tool == "ExitPlanMode":
                title = string(call.input.get("plan")).strip().partition("\n")[0].strip("# ")
                plan = _item(f"Not approved: the plan {title!r}", message.line)
        if any(words.route == "plan" for words in message.words):
            plan = None
        if message.kind == "assistant" or message.words or message.calls:
            reply = message if message.kind == "assistant" else None
    if plan:
        yield plan
    if reply:
        yield from (_item(question, reply.line) for question in decisions.questions_in(reply.text))


def _files(digests: list[Digest], recorded: Project, root: str) -> list[Item]:
    tops = [
        projects.checkout(recorded.launch) if os.path.isdir(recorded.launch) else "",
        recorded.root,
    ]
    found = {}
    for path, line in (fact for d in digests for fact in d.work.edited):
        path = os.path.realpath(path) if os.path.isabs(path) and "\0" not in path else path
        relative = next(
            (path[len(t) + 1 :] for t in tops if t and path.startswith((t + "/", t + "\\"))), ""
        )
        relative = relative.replace("\\", "/")
        if check.is_inside(root, relative) and (sha256 := check.sha256_of(root, relative)):
            found[relative] = {"path": relative, "sha256": sha256, "line": line}
    return list(found.values())
