"""SubagentStop: the only hook that sees a compaction's summary before the model goes on from it.

The summary waits in the cache, which `forget` and `erase` clear, until SessionStart takes it.
Claude Code may write it several turns ahead, and more than once; the last one counts.
"""

from __future__ import annotations

import re

from ccarchive.base import cache
from ccarchive.base.text import encodable
from ccarchive.hooks.call import Call
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy
from ccarchive.store import branches

_KIND = "summary"


def keep(call: Call) -> None:
    summary = _summary_in(call.payload.last_reply)
    if not summary or call.payload.agent_type or call.config["recall"] != "decisions":
        return
    place = Place(call.payload.session, call.project, call.payload.transcript)
    if not is_archived(call) or Policy(call.home, call.config).excludes(place):
        return
    # Late: Claude Code's other unnamed agents, which stop after most turns, do not come this far.
    from ccarchive.sessions.rules import erased
    from ccarchive.store.repository import Repository

    _write(call, erased.masked(Repository(call.home), encodable(summary)))


def take(call: Call) -> str | None:
    rows = cache.read(call.home, _KIND, call.payload.session)
    if not rows or not rows[0].value:
        return None
    _write(call, "")
    return rows[0].value.decode()


def is_archived(call: Call) -> bool:
    return bool(branches.with_key(call.home.repository, branches.SESSIONS, call.payload.session))


def _write(call: Call, summary: str) -> None:
    row = cache.Row(call.payload.session, "", summary.encode())
    cache.write(call.home, _KIND, [row], lambda: is_archived(call))


def _summary_in(reply: str) -> str:
    """Without the analysis before it, which the model is never sent."""
    reply = re.sub(r"(?s)<analysis>.*?</analysis>", "", reply, count=1)
    return reply.partition("<summary>")[2].partition("</summary>")[0].strip()
