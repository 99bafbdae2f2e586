"""Questions that still wait for the user, and a plan that got no approval."""

from __future__ import annotations

from collections.abc import Sequence

from ccarchive.diff.judge import cues, questions, terms
from ccarchive.diff.said import Said
from ccarchive.memory.handoff.form import Item
from ccarchive.transcript.lines import items, mapping, string
from ccarchive.transcript.records import Record
from ccarchive.transcript.titles import heading

_MOST_ASIDES = 3
_READ = 500
_LOOKING = frozenset({"Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch"})


def pending(messages: Sequence[Record], said: Sequence[Said]) -> list[Item]:
    recent = list(said[-_MOST_ASIDES:])
    start = 0
    if len(said) > _MOST_ASIDES:
        start = said[-_MOST_ASIDES - 1].line
    messages = [message for message in messages if message.line >= start]
    found = {}
    for question in _questions(messages):
        later = [one for one in recent if one.line > (question.line or 0)]
        if _is_open(question.text, later):
            found[question.text] = question
    return [*found.values(), *_unapproved_plan(messages)]


def _questions(messages: Sequence[Record]) -> list[Item]:
    """In a dialog, or at the end of a turn. Between tool calls Claude only asks itself."""
    found: list[Item] = []
    closing: list[Item] = []
    for message in messages:
        if message.kind == "assistant":
            closing = [Item(text, message.line) for text in _closing_questions(message.text)]
        if message.said:
            found += closing
        if message.said or message.calls:
            closing = []
        for call in message.calls:
            if call.tool == "AskUserQuestion":
                for asked in items(call.input.get("questions")):
                    found.append(Item(string(mapping(asked).get("question")), message.line))
    return [item for item in found + closing if item.text.strip()]


def _closing_questions(reply: str) -> list[str]:
    """A heading such as "Why did it fail?" is answered by the text below it."""
    return [asked for asked in questions.questions_in(reply) if not asked.startswith("#")]


def _is_open(question: str, later: list[Said]) -> bool:
    """People answer in any words, or simply move on. So only asides leave a question open."""
    if any(one.route == "answer" and one.asked == question for one in later):
        return False
    later = [one for one in later if one.route != "answer"]
    return all(map(_is_aside, later)) and not questions.is_settled(question, later)


def _is_aside(said: Said) -> bool:
    """It got no reply, puts the matter off, or only asks something that sets no work going."""
    opening = said.text[:_READ]
    if not (said.reply or said.tools) or "defer" in cues.cues_in(opening):
        return True
    return all(map(cues.asks, terms.sentences(opening))) and _LOOKING.issuperset(said.tools)


def _unapproved_plan(messages: Sequence[Record]) -> list[Item]:
    found: list[Item] = []
    for message in messages:
        for call in message.calls:
            if call.tool == "ExitPlanMode":
                title = heading(string(call.input.get("plan")))
                found = [Item(f"Not approved: the plan {title!r}", message.line)]
        if message.plan:
            found = []
    return found
