"""Where the work stands: what it is for, what Claude last concluded, and what was to come next."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff.facts import Fact
from ccarchive.diff.judge import cues, questions, terms
from ccarchive.diff.said import Said, start_of
from ccarchive.memory.handoff import sections
from ccarchive.memory.handoff.form import CLAUDE, SUMMARY, Item
from ccarchive.transcript.records import Record
from ccarchive.transcript.titles import heading, substance

_NAMES_A_SUBJECT, _STATES_A_GOAL = 2, 3  # in words that do more than steer
_READ, _LONGEST = 500, 700
_RECENT = 3  # turns
_STAND_IN = "<synthetic>"  # the model of a reply that Claude Code wrote itself
_NEXT_STEP = re.compile(
    r"(?i)^\W*(?:next|up next|remaining|still to do|to resume|to continue|what'?s (?:next|left)"
    r"|(?:then|after that|now),? I(?:'ll|’ll| will))\b(?!\.js)|\bnext (?:steps?|up|session)\b"
    r"|\bnext,? (?:I|we)(?:'ll|’ll| will)|\bI(?:'ll|’ll| will) .*\bnext\b(?! time)"
    r"|次は|次に|次のステップ|残りの|下一步|接下来|다음 단계"
    r"|prochaines? étapes?|pr[óo]ximos? pass?os?|siguientes? pasos?|nächster? schritt"
)
_PROMISE = re.compile(
    r"I(?:'ll|’ll| will) (?!keep|remember|never|always|not|update you|let you|wait)"
)


class Turn(NamedTuple):
    """From one prompt to the next."""

    prompted: bool  # the first may have begun before a compaction
    reply: Record | None = None  # the last thing that Claude said in it
    worked: bool = False  # tools were used
    finished: bool = False  # no tool call came after that reply


def turns_in(messages: Sequence[Record]) -> list[Turn]:
    turns = [Turn(prompted=False)]
    for message in messages:
        if message.kind == "user" and message.said:
            turns.append(Turn(prompted=True))
        if message.kind == "assistant" and message.text.strip() and message.model != _STAND_IN:
            turns[-1] = turns[-1]._replace(reply=message, finished=True)
        if message.calls:
            turns[-1] = turns[-1]._replace(worked=True, finished=False)
    return turns


def summarised_goal(summary: Item | None) -> Item | None:
    """Whole, as a goal that changed in the session stands at the end."""
    return _from_summary(summary, sections.INTENT)


def first_request(said: Sequence[Said], plans: Sequence[Fact]) -> Item | None:
    """The first request or approved plan that has a subject, as "switch branches" has not."""
    candidates = [Item(heading(plan.text), plan.line) for plan in plans[:1]]
    for enough in (_STATES_A_GOAL, _NAMES_A_SUBJECT):
        first = next((one for one in said if _is_request(one, enough)), None)
        if first:
            candidates.append(_quoted(first))
        if candidates:
            return min(candidates, key=lambda item: item.line or 0)
    return None


def latest_request(said: Sequence[Said]) -> Item | None:
    """A terse one counts if it set work going, and says anything at all or answers a question."""
    for one in reversed(said):
        quoted = _quoted(one)
        says_something = quoted.asked or substance(one.text[:_READ])
        if _is_request(one, _NAMES_A_SUBJECT) or (one.tools and says_something):
            return quoted
    return None


def conclusions(turns: Sequence[Turn]) -> list[Item]:
    """How Claude ended its last turns, oldest first. Small talk does not displace a report."""
    found: list[Item] = []
    for _, reply, worked, finished in reversed(turns):
        if reply and finished and (worked or len(terms.terms(reply.text[:_READ])) > 3):
            found.insert(0, Item(reply.text.strip(), reply.line))
        if len(found) == _RECENT:
            break
    return found


def next_action(
    turns: Sequence[Turn], said: Sequence[Said], tasks: Sequence[Item], summary: Item | None
) -> Item | None:
    """The surest sign first. "Go on" says nothing, and "yes" only with its question."""
    waiting = None
    if said and turns[-1].prompted and not turns[-1].reply:
        waiting = said[-1]
    if waiting and _is_request(waiting, _NAMES_A_SUBJECT):
        return _quoted(waiting)
    stated = _stated_next_step(turns)
    if stated:
        return stated
    if waiting and _quoted(waiting).asked:
        return _quoted(waiting)
    return _interrupted(turns) or _recent_task(tasks, said) or _summarised_next_step(turns, summary)


def _stated_next_step(turns: Sequence[Turn]) -> Item | None:
    """From Claude's last report of work, or what it has said since. An older step may be done."""
    for turn in reversed(turns[-_RECENT:]):
        if turn.reply:
            step = _next_step_in(turn.reply.text)
            if step:
                return Item(step, turn.reply.line, by=CLAUDE)
        if turn.worked:
            break
    return None


def _interrupted(turns: Sequence[Turn]) -> Item | None:
    """What Claude was about to do, if the session stopped in the middle of a turn."""
    for turn in reversed(turns[-_RECENT:]):
        if turn.finished:
            break
        if turn.reply:
            return Item(_opening(turn.reply.text.strip()), turn.reply.line, by=CLAUDE)
    return None


def _recent_task(tasks: Sequence[Item], said: Sequence[Said]) -> Item | None:
    """A task list is often left as it is when the work moves on."""
    since = min((one.line for one in said[-_RECENT:]), default=0)
    return next((task for task in tasks if (task.line or 0) >= since), None)


def _summarised_next_step(turns: Sequence[Turn], summary: Item | None) -> Item | None:
    """Only as long as no work has been reported since the summary."""
    if not summary:
        return None
    for turn in turns:
        if turn.worked and turn.reply and turn.reply.line > (summary.line or 0):
            return None
    return _from_summary(summary, sections.NEXT_STEP)


def _from_summary(summary: Item | None, section: str) -> Item | None:
    if summary is None:
        return None
    text = sections.text_of(summary.text, section)
    if not text:
        return None
    return Item(text, summary.line, by=SUMMARY)


def _is_request(said: Said, enough: int) -> bool:
    return said.route != "answer" and substance(said.text[:_READ]) >= enough


def _quoted(said: Said) -> Item:
    return Item(said.text, said.line, asked=questions.question(said))


def _next_step_in(reply: str) -> str:
    """From the last sentence that announces one to the end of its paragraph or list."""
    prose = terms.without_code(reply)
    sentences = terms.sentences(reply)
    for sentence in reversed(sentences):
        if _NEXT_STEP.search(sentence) and not cues.asks(sentence):
            first, *rest = re.split(r"\n\s*\n", reply[prose.rindex(sentence) :])
            is_heading = first.rstrip("* ").endswith((":", "：")) or len(terms.terms(first)) < 3
            if is_heading:
                first = "\n".join([first, *rest[:1]])
            return _opening(first.replace("**", "").lstrip("# "))
    if sentences and _PROMISE.match(sentences[-1]):
        return _opening(sentences[-1])
    return ""


def _opening(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    return start_of(text, _LONGEST) + "…"
