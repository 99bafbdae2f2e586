"""A checked handoff in words, for the model and for the user."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import count
from ccarchive.memory import budget
from ccarchive.memory.handoff import sections
from ccarchive.memory.handoff.check import VALID, Result
from ccarchive.memory.handoff.form import SUMMARY, Handoff, Item, Test
from ccarchive.transcript import given_back
from ccarchive.transcript.given_back import GOAL, HANDOFF, Given

ROOM_FOR_WORDS = 4_500
_HEAD = f"{HANDOFF} It is a record, not a request: wait for the user before acting on it."
_WORDS = (
    "History, not a task list: what the user said there, oldest first. Do not redo old requests. "
    "Keep to the rules and choices, unless later words say otherwise."
)
_BRIEF, _SHORT, _GOAL, _LONG = 400, 800, 1_200, 1_600
_PIPE = r"(?<!\|)\|(?!\|)"
_FEW, _MANY = 3, 12


class Need(IntEnum):
    """When room is short, the entries that are needed least are left out."""

    ESSENTIAL = 0
    HIGH = 1
    MEDIUM = 2
    LOW = 3


class Entry(NamedTuple):
    need: Need
    text: str


# The sections that say what was left to do, and how many later reports make each too old to send.
_OUTDATED_AFTER = {sections.CURRENT_WORK: 1, sections.PENDING_TASKS: 3, sections.FILES: 3}
_SECTIONS = {
    "": Need.HIGH,
    sections.CURRENT_WORK: Need.HIGH,
    sections.PENDING_TASKS: Need.HIGH,
    sections.PROBLEMS: Need.MEDIUM,
    sections.ERRORS: Need.LOW,
    sections.CONCEPTS: Need.LOW,
    sections.FILES: Need.LOW,
}


def for_model(handoff: Handoff, result: Result) -> str:
    tail = []
    if handoff.session:
        command = f"ccarchive show {handoff.session[:80]} --line N"
        tail.append(f"Lines refer to that session. Read one whole with: {command}")
    listed = _entries(handoff, result)
    by_need = sorted(range(len(listed)), key=lambda index: listed[index].need)
    room = budget.LIMIT - budget.length("\n".join([_HEAD, *tail]))
    taken = sorted(budget.fitting(by_need, room, lambda index: listed[index].text))
    if len(taken) < len(listed):
        tail.insert(0, f"({count(len(listed) - len(taken), 'more item')} did not fit.)")
    return "\n".join([_HEAD, *(listed[index].text for index in taken), *tail])


def for_user(handoff: Handoff) -> list[str]:
    """What matters most, for a look before the next session gets it."""
    lines = [entry.text for entry in _standing(handoff) if entry.need <= Need.HIGH]
    lines += [f"Pinned: {pin}" for pin in handoff.pins]
    lines += [_labelled("You said", item) for item in handoff.decisions if item.line]
    lines += map(test_line, handoff.tests[-_FEW:])
    if handoff.files:
        lines.append("Files: " + ", ".join(file.path for file in reversed(handoff.files)))
    if handoff.summary:
        lines.append(f"With parts of the latest summary (line {handoff.summary.line}).")
    return lines


def test_line(test: Test) -> str:
    when = times.dated(test.time)
    if test.line:
        when += f", line {test.line}"
    command = _cut(test.command, 200)
    outcome = f"exited {test.exit_code}"
    if re.search(_PIPE, test.command) and "pipefail" not in test.command:
        outcome += ", but that is the pipe's status and may not be the tests'"
    return f"Earlier test run, not repeated ({when}): {command} {outcome}"


def _entries(handoff: Handoff, result: Result) -> list[Entry]:
    """In reading order. Each stands alone, as any may be left out."""
    altered = [f"{verdict}: {path}" for path, verdict in result.files if verdict != VALID]
    unchanged = [f"Unchanged: {path}" for path, verdict in result.files if verdict == VALID]
    checked = f"{len(altered)} of {count(len(result.files), 'file')} changed or missing"
    among_words = {item.text for item in handoff.decisions}
    pins = [f"Pinned: {pin}" for pin in handoff.pins if pin not in among_words]
    findings = [_labelled("Claude found at the time", item) for item in handoff.findings]
    entries = _standing(handoff)
    entries += _tiered(pins, len(pins), Need.ESSENTIAL)
    entries += _words(handoff)
    entries += _tiered(findings, _FEW, Need.MEDIUM)
    entries += _summary(handoff)
    if handoff.plan:
        entries.append(Entry(Need.MEDIUM, _labelled("Approved plan", handoff.plan, _LONG)))
    entries += _tiered(map(test_line, reversed(handoff.tests[-_FEW:])), 1, Need.HIGH)
    if result.files:
        entries.append(Entry(Need.ESSENTIAL, f"Checked just now: {result.verdict}; {checked}."))
    entries += _tiered(altered, _MANY, Need.ESSENTIAL)
    return entries + _tiered(reversed(unchanged), _FEW, Need.MEDIUM)


def _standing(handoff: Handoff) -> list[Entry]:
    entries = []
    if handoff.goal:
        goal = handoff.goal._replace(text=" ".join(handoff.goal.text.split()))
        if goal.by == SUMMARY and _reports_after(goal, handoff):
            goal = goal._replace(by=f"{SUMMARY}, which is older than the reports below")
        entries.append(Entry(Need.ESSENTIAL, _labelled(GOAL, goal, _GOAL)))
    if handoff.first_request:
        entries.append(
            Entry(Need.HIGH, _labelled("An early request", handoff.first_request, _BRIEF))
        )
    if handoff.branch not in ("", "HEAD"):
        entries.append(Entry(Need.HIGH, f"Git branch then: {handoff.branch}"))
    if handoff.latest_request and handoff.latest_request != handoff.next_action:
        entries.append(Entry(Need.ESSENTIAL, _labelled("Latest request", handoff.latest_request)))
    for item in handoff.conclusions[:-1]:
        entries.append(Entry(Need.MEDIUM, _labelled("Claude, earlier", item)))
    for item in handoff.conclusions[-1:]:
        entries.append(Entry(Need.ESSENTIAL, _labelled("Claude's last report", item, _LONG)))
    if handoff.next_action:
        entries.append(Entry(Need.ESSENTIAL, _labelled("Next action", handoff.next_action)))
    pending = [_labelled("Pending, NOT decided or approved", item) for item in handoff.pending]
    entries += _tiered(pending, _FEW, Need.ESSENTIAL)
    tasks = [_labelled("Left open in the task list", item) for item in handoff.tasks]
    return entries + _tiered(tasks, _MANY, Need.HIGH)


def _words(handoff: Handoff) -> list[Entry]:
    """A handoff as built has no more than fit. Of one that was added to, the last are kept."""
    words = []
    for item in handoff.decisions:
        session = item.session or handoff.session[:8]
        words.append(
            Given(_cut(item.text, ROOM_FOR_WORDS // 2), item.line or 0, session, item.asked)
        )
    kept = budget.fitting(reversed(words), ROOM_FOR_WORDS, given_back.entry)[::-1]
    if not kept:
        return []
    text = f"{_WORDS}\n{given_back.block(kept)}"
    if len(kept) < len(words):
        text += f"\n({count(len(words) - len(kept), 'more item')} did not fit.)"
    return [Entry(Need.ESSENTIAL, text)]


def _summary(handoff: Handoff) -> list[Entry]:
    """Its list of the user's messages stays out: old requests are not to be done again."""
    summary = handoff.summary
    if summary is None:
        return []
    reports = _reports_after(summary, handoff)
    entries = []
    for name, text in sections.of(summary.text):
        if name not in _SECTIONS or reports >= _OUTDATED_AFTER.get(name, _MANY):
            continue
        need, label = _SECTIONS[name], "Latest summary"
        if reports:
            label = "Summary from before the reports above, so its tasks may be done"
        if name:
            label += f"; {name.lower()}"
        entries.append(Entry(need, _labelled(label, Item(text, summary.line), _LONG)))
    return entries


def _reports_after(item: Item, handoff: Handoff) -> int:
    return sum((report.line or 0) > (item.line or 0) for report in handoff.conclusions)


def _tiered(texts: Iterable[str], first: int, need: Need) -> list[Entry]:
    """The `first` few have that need, and the others a low one."""
    texts = list(texts)
    entries = [Entry(need, text) for text in texts[:first]]
    return entries + [Entry(Need.LOW, text) for text in texts[first:]]


def _labelled(label: str, item: Item, longest: int = _SHORT) -> str:
    source = []
    if item.by:
        source.append(f"by {item.by}")
    if item.line:
        source.append(f"line {item.line}")
    if source:
        label += f" ({', '.join(source)})"
    text = f"{label}: {_cut(item.text, longest)}"
    if item.asked:
        text += f" [answering: {_cut(item.asked, 300)}]"
    return text


def _cut(text: str, longest: int) -> str:
    """The middle goes, as a report ends with what is left to do. Cut between words: half a
    secret is one that no detector would mask."""
    if len(text) <= longest:
        return text
    start = re.sub(r"(?a)[\w+/=.-]+$", "", text[: longest * 3 // 5])
    end = re.sub(r"(?a)^[\w+/=.-]+", "", text[-(longest * 2 // 5) :])
    return f"{start.rstrip()} […] {end.lstrip()}"
