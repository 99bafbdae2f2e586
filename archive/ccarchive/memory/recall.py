"""What goes back to the model after a compaction. Only ever the user's own words and pins."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.base.text import count, shorten
from ccarchive.memory import budget, earlier_words, pinned, received
from ccarchive.memory.earlier_words import Ranked
from ccarchive.sessions import pins, resolve
from ccarchive.sessions.pins import Pin
from ccarchive.sessions.rules import erased
from ccarchive.store.repository import Repository
from ccarchive.transcript import given_back

_WORDS = (
    "History, not a task list: things the user said earlier that the summary may lack, oldest "
    "first. Their requests were already handled, so do not do them again. Keep to the rules and "
    "choices in them, unless later words or the summary say otherwise."
)
_HOW_TO_QUERY = "For more: ccarchive search 'WORDS'; ccarchive show --line N"
_NOTICE_COLUMNS = 74  # what Claude Code leaves of 80


class Recalled(NamedTuple):
    for_model: str
    for_user: str


def pins_for(home: Home, project: Project, session: str) -> list[str]:
    mask = _masking(home)
    return [mask(pin.text) for pin in pins.active(Repository(home), project, [session])]


def words_for(home: Home, session: str, summary: str | None) -> list[Ranked]:
    """From the archive, never the live transcript, which may hold text that was erased."""
    thread = resolve.thread(home, session)
    chapters = earlier_words.history(home, thread)
    inherited = received.by(home, thread, chapters).words
    mask, found = _masking(home), []
    for position, words in earlier_words.ranked(thread, chapters, inherited, summary):
        masked = words._replace(text=mask(words.text), question=mask(words.question))
        found.append(Ranked(position, masked))
    return found


def _masking(home: Home) -> Callable[[str], str]:
    """An erasure that is still running, or was interrupted, has not reached every snapshot."""
    eraser = erased.eraser(Repository(home))
    if eraser is None:
        return str
    return eraser.mask_text


def inherited_pins(home: Home, session: str) -> list[Pin]:
    thread = resolve.thread(home, session)
    words = received.by(home, thread, earlier_words.history(home, thread)).words
    return received.as_pins(home, words, session)


def compose(pin_texts: list[str], words: list[Ranked]) -> Recalled:
    """Pins come first, as the user chose them. The best of the words get the room that is left."""
    fitted_pins = pinned.fitting(pin_texts)
    parts = pinned.for_model(fitted_pins)
    if len(fitted_pins) < len(pin_texts):
        parts.append(_left_out(len(pin_texts) - len(fitted_pins), "pin", "ccarchive pin list"))
    words = [one for one in words if one.words.text not in fitted_pins]
    room = budget.LIMIT - budget.length("\n".join([*parts, _WORDS, _HOW_TO_QUERY]))
    fitted_words = earlier_words.fitting(words, room)
    if fitted_words:
        parts += [_WORDS, given_back.block(earlier_words.oldest_first(fitted_words))]
    if len(fitted_words) < len(words):
        left_out = len(words) - len(fitted_words)
        parts.append(_left_out(left_out, "quotation", "ccarchive show --user"))
    return Recalled("\n".join([*parts, _HOW_TO_QUERY]), _notice(fitted_pins, fitted_words))


def _left_out(number: int, noun: str, command: str) -> str:
    return f"({count(number, 'more ' + noun)} did not fit. See them with: {command})"


def _notice(pin_texts: list[str], words: list[Ranked]) -> str:
    amounts = []
    if words:
        amounts.append(f"{count(len(words), 'thing')} you said")
    if pin_texts:
        amounts.append(count(len(pin_texts), "pin"))
    start = f"Gave back {' and '.join(amounts)}: "
    texts = [one.words.text for one in words] + pin_texts
    return f'{start}"{shorten(texts[0], _NOTICE_COLUMNS - len(start) - 2)}"'
