"""Claude's verdicts on a diff. They are cached without any text, under a hash of the question."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace

from ccarchive.base import cache
from ccarchive.base.errors import ArchiveError, BadInputError
from ccarchive.base.home import Home
from ccarchive.diff import asking
from ccarchive.diff.asking import Request, Verdicts
from ccarchive.sessions.diff import Diff

_KIND = "verdicts"


def ask(home: Home, change: Diff, answer: Callable[[Request], str]) -> Diff:
    """`answer` is called only if this very question has not been answered before."""
    if change.asked:
        return change
    if change.unavailable or not change.summary:
        raise BadInputError(
            "There is nothing to ask: this compaction's summary or messages are missing."
        )
    request = asking.request(change.history())
    if not (request.messages or request.findings):
        return change
    verdicts = asking.verdicts_in(answer(request), request)
    rows = [f"{name} {weight} {fate}" for name, (weight, fate) in verdicts.items()]
    home.create()
    row = cache.Row(change.session, _key(request), "\n".join(rows).encode())
    cache.write(home, _KIND, [row], lambda: True)
    return _with(change, request, verdicts)


def recalled(home: Home, change: Diff) -> Diff:
    """With the verdicts of an earlier `ask`, if there was one."""
    stored = {row.key: row.value for row in cache.read(home, _KIND, change.session)}
    if not stored or not change.summary:
        return change
    request = asking.request(change.history())
    reply = stored.get(_key(request), b"").decode(errors="replace")
    try:
        return _with(change, request, asking.verdicts_in(reply, request))
    except ArchiveError:
        return change


def _with(change: Diff, request: Request, verdicts: Verdicts) -> Diff:
    losses, findings = asking.judged(request, verdicts, change.losses)
    return replace(change, losses=losses, findings=tuple(findings), asked=True)


def _key(request: Request) -> str:
    return hashlib.sha256(request.prompt.encode()).hexdigest()
