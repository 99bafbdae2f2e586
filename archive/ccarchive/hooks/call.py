"""One run of a hook: its payload, and what it has to tell the user and the model.

The prompt hook runs before every prompt, so what it never needs is imported where it is used.
"""

from __future__ import annotations

import time

from ccarchive.base import config, system
from ccarchive.base.errors import BusyError, explain
from ccarchive.base.home import Home
from ccarchive.base.state import SessionState
from ccarchive.claude.payload import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccarchive.base.projects import Project

_TWIN_SECONDS = 20


class Call:
    def __init__(self, home: Home, scope: str, payload: Payload) -> None:
        self.home, self.scope, self.payload = home, scope, payload
        self.for_user: list[str] = []
        self.for_model: list[str] = []
        self.refusal = self.failure = ""
        self.allows_tool = False
        self._config: config.Config | None = None

    @property
    def config(self) -> config.Config:
        self._config = self._config or config.load(self.home)
        return self._config

    @property
    def project(self) -> Project:
        from ccarchive.base import projects

        return projects.around(self.payload.launch)

    @property
    def notes(self) -> SessionState:
        """What hooks remember about this session."""
        return SessionState(self.home, self.payload.session)

    def tell(self, message: str) -> None:
        self.for_user.append(f"ccarchive: {message}")

    def reply(self) -> dict[str, Any]:
        if self.refusal:
            return {"decision": "block", "reason": self.refusal}
        if self.allows_tool:
            allowed = {"hookEventName": self.payload.event, "permissionDecision": "allow"}
            return {"hookSpecificOutput": allowed}
        reply: dict[str, Any] = {}
        if self.for_user:
            from ccarchive.base.text import harmless

            reply["systemMessage"] = harmless("\n".join(self.for_user))
        if self.for_model and not self.payload.agent:
            context = "\n\n".join(self.for_model)
            reply["hookSpecificOutput"] = {
                "hookEventName": self.payload.event,
                "additionalContext": context,
            }
        return reply

    def speaks(self) -> bool:
        """Installed in two places, a hook runs twice at once. Only one of the two may speak."""

        def claim(last: list[Any] | None) -> list[Any] | None:
            if self._is_twins(last):
                return last
            return [self.scope, time.time()]

        try:
            return not self._is_twins(self.notes.update(f"started:{self.payload.source}", claim))
        except (OSError, BusyError):
            return True  # better twice than never

    def began_empty(self) -> bool:
        return bool(self.notes.get("started:startup") or self.notes.get("started:clear"))

    def _is_twins(self, start: object) -> bool:
        match start:
            case [str(scope), float(when)]:
                return scope != self.scope and abs(time.time() - when) < _TWIN_SECONDS
        return False

    def in_background(self, *task: str) -> None:
        in_background(self.home, *task)

    def recording_failure(self) -> _Recording:
        """Whatever goes wrong inside is kept for `doctor` and the next start, and not raised."""
        return _Recording(self)


def in_background(home: Home, *task: str) -> None:
    home.create()
    entry = [*system.python_command("ccarchive.hook"), "--background", home.root]
    system.detach([*entry, *task], home.root)


class _Recording:
    def __init__(self, call: Call) -> None:
        self.call = call

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception):
            from ccarchive.base import health, times

            call, payload = self.call, self.call.payload
            call.failure = explain(error)
            health.failed(
                call.home, payload.session, times.stamp(), payload.event or "a hook", call.failure
            )
        return isinstance(error, Exception)
