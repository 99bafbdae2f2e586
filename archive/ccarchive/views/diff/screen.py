"""A compaction on one screen: what matters most, and the commands that lead further."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from ccarchive.base.text import count, shorten
from ccarchive.sessions.diff import Diff
from ccarchive.views import terminal
from ccarchive.views.diff import rows, wording
from ccarchive.views.diff.rows import Pointers
from ccarchive.views.terminal import argument, paint

Item = TypeVar("Item")
_SCREEN_ROWS = 23
_LEAST_BODY = 6
_MOST_FINDINGS = _MOST_OTHERS = 3
_ROWS_KEPT_FOR_FINDINGS = 3
# Below these scores an item is left to --full: it would seldom be worth acting on.
_NEARLY_A_DECISION, _FIRM = 0.15, 0.35


def screen(change: Diff, pointers: Pointers, columns: int) -> list[str]:
    head = rows.header(change, pointers, columns)
    if change.unavailable:
        return head + rows.caveats(change, columns)
    foot = [
        *_also_gone(change, columns),
        *rows.caveats(change, columns),
        *_summary_opening(change, columns),
    ]
    for name, command in next_steps(change, pointers).items():
        foot.append(f"  {name:<12}{paint(command, 'cyan')}")
    if not change.compaction:
        return head + foot
    room = max(_SCREEN_ROWS - len(head) - len(foot) - 1, _LEAST_BODY)
    return [*head, *_body(change, columns, room), "", *foot]


def next_steps(change: Diff, pointers: Pointers) -> dict[str, str]:
    steps = {"everything": f"ccarchive diff {pointers.diff} --full"}
    if change.summary and change.losses.said and not change.asked:
        steps["ask Claude"] = f"ccarchive diff {pointers.diff} --ask"
    if not pointers.before:
        return steps
    if not all(map(change.was_given_back, change.losses.decisions)):
        steps["decisions"] = f"ccarchive restore {pointers.before} --decisions"
    if change.facts.edited:
        steps["edited"] = f"ccarchive files --session {argument(pointers.label.partition('/')[0])}"
    if not change.agent:
        steps["go back"] = f"ccarchive restore {pointers.before} --resume"
    return steps


def _body(change: Diff, columns: int, room: int) -> list[str]:
    losses, titles = change.losses, wording.titles(change)
    brief = partial(rows.brief, change)
    legend = []
    if change.given_back:
        legend.append(rows.legend(change, columns))
    room_for_words = room - len(legend)
    findings = [found for found in change.findings if change.asked or found.score >= _FIRM]
    if findings:
        room_for_words -= _ROWS_KEPT_FOR_FINDINGS

    body = _section(titles.decisions, losses.decisions, brief, columns, room_for_words)
    if not body:
        body = terminal.paragraph(wording.verdict(change), columns)
    unchecked = [item for item in losses.unchecked if item.decision]
    body += _section(titles.unchecked, unchecked, brief, columns, room_for_words - len(body))
    if not (losses.decisions or unchecked or change.asked):
        others = [item for item in losses.others if item.score >= _NEARLY_A_DECISION]
        left = room_for_words - len(body)
        body += _section("Less likely decisions", others, brief, columns, left, _MOST_OTHERS)
    body += legend
    finding = partial(rows.finding, change)
    left = room - len(body)
    return body + _section(titles.findings, findings, finding, columns, left, _MOST_FINDINGS)


def _section(
    title: str,
    items: Sequence[Item],
    draw: Callable[[Item, int, int], list[str]],
    columns: int,
    room: int,
    most: int = _SCREEN_ROWS,
) -> list[str]:
    """As many of the first items as there is room for, each in as many rows as all can have."""
    if not items or room < 2:
        return []
    for most_rows in (5, 3, 2):
        drawn = [draw(item, columns, most_rows) for item in items[:most]]
        if sum(map(len, drawn)) < room:
            break
    shown: list[str] = []
    number = 0
    for item_rows in drawn:
        if len(shown) + len(item_rows) >= room:
            if number:
                break
            item_rows = draw(items[0], columns, 1)[: room - 1]
        shown += item_rows
        number += 1
    heading = rows.title(title, len(items))
    if number < len(items):
        heading += paint(f" · the first {number}", "dim")
    return [heading, *shown]


def _also_gone(change: Diff, columns: int) -> list[str]:
    facts, losses = change.facts, change.losses
    parts = []
    if losses.others:
        parts.append(f"{count(len(losses.others), 'other thing')} you said")
    if facts.read:
        parts.append(f"{count(len(facts.read), 'file')} read")
    if facts.edited:
        parts.append(f"{count(len(facts.edited), 'file')} edited")
    if facts.failed:
        parts.append(f"{count(len(facts.commands), 'command')}, {len(facts.failed)} failed")
    elif facts.commands:
        parts.append(count(len(facts.commands), "command"))
    named = {"URL": facts.urls, "approved plan": facts.plans, "open task": facts.open_tasks}
    parts += [count(len(found), noun) for noun, found in named.items() if found]
    if not parts:
        return []
    return terminal.joined([f"Also gone: {parts[0]}", *parts[1:]], columns, " " * 11)


def _summary_opening(change: Diff, columns: int) -> list[str]:
    summary = change.summary
    if not summary:
        return []
    own = summary.partition("Summary:\n")[2] or summary.partition("\n")[2] or summary
    own = own.partition("\n\nIf you need")[0]
    lead = f"Summary ({count(len(own), 'character')}): "
    opening = re.sub(r"(?i)\A\W*1\W+Primary Request(?: and Intent)?:\W*", "", own)
    opening = opening.replace("**", "")
    return [lead + paint(shorten(opening, columns - len(lead)), "dim")]
