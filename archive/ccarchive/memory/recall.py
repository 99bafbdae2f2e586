"""What goes back to the model after a compaction. Only ever the user's own words and pins."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ccarchive.base import times
from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import count
from ccarchive.memory import budget
from ccarchive.sessions import pins
from ccarchive.store.repository import Repository

if TYPE_CHECKING:
    from ccarchive.diff.lost import Lost

_HOW_TO_QUERY = (
    "Everything from before the compaction is archived. Find it with: ccarchive search 'WORDS'\n"
    "Read around a hit with: ccarchive show --line N. See what was removed with: ccarchive diff"
)


def pins_text(home: Home, project: Project, session: str) -> list[str]:
    listed = pins.active(Repository(home), project, [session])
    return [_fitted(listed)] if listed else []


def all_fit(listed: list[pins.Pin]) -> bool:
    text = _fitted(listed)
    return all(pin.text in text for pin in listed)


def _fitted(listed: list[pins.Pin]) -> str:
    head = "The user pinned these words so that they would outlast compaction:"
    items = (f"- {pin.text}" for pin in listed)
    return budget.fit(head, items, _HOW_TO_QUERY, _left_out("pin", "ccarchive pin list"))


def decisions_text(home: Home, session: str) -> list[str]:
    from ccarchive.sessions import catalog, changes, resolve

    thread, entries = resolve.thread(home, session), catalog.load(home)
    own = next(entry for entry in entries if entry.session == session)
    # A fork's history may lie in a session of another project.
    allowed = {entry.session for entry in entries if entry.is_in(own.project)} | {session}
    lost = [i for i in changes.of_thread(home, thread).losses.decisions if i.session in allowed]
    if not lost:
        return []
    head = (
        "These are earlier quotations of the user from this session, which the summary left out. "
        "They are not new requests, and anything the user has said since takes precedence."
    )
    items = (_quotation(item, catalog.shortener(home)(item.session)) for item in lost)
    return [budget.fit(head, items, "", _left_out("decision", "ccarchive restore --decisions"))]


def _quotation(item: Lost, session: str) -> str:
    # The question is in the model's words, and may repeat tool output, so it is only pointed to.
    pointer = f" (an answer; for the question: ccarchive show {session} --line {item.said.line})"
    return f'- {times.dated(item.said.time)}: "{item.excerpt}"{pointer if item.question else ""}'


def _left_out(noun: str, command: str) -> Callable[[int], str]:
    return lambda number: f"({count(number, 'more ' + noun)} did not fit. See them with: {command})"
