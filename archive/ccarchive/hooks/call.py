"""One run of a hook: its payload, and what it has to tell the user and the model."""

from __future__ import annotations

import sys
import time

from ccarchive.base import config, system
from ccarchive.base.errors import explain
from ccarchive.base.home import Home
from ccarchive.base.state import SessionState
from ccarchive.claude.payload import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccarchive.base.projects import Project

_TWIN_SECONDS = 20
_SOURCES = ("startup", "resume", "compact", "clear", "fork")


class Call:
    def __init__(self, home: Home, scope: str, payload: Payload) -> None:
        self.home, self.scope, self.payload = home, scope, payload
        self.for_user: list[str] = []
        self.for_model: list[str] = []
        self.refusal = self.failure = ""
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

    def state(self, kind: str) -> str:
        """The name of one of this session's small state files."""
        from ccarchive.base.text import file_name

        return f"state/{kind}/{file_name(self.payload.session)[:240]}"

    def tell(self, message: str) -> None:
        self.for_user.append(f"ccarchive: {message}")

    def reply(self) -> dict[str, Any]:
        if self.refusal:
            return {"decision": "block", "reason": self.refusal}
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
        name = self._start(self.payload.source)
        try:
            with self.home.lock("speaking", patience=5):
                scope, when = self.home.load(name) or (self.scope, 0)
                if scope != self.scope and abs(time.time() - when) < _TWIN_SECONDS:
                    return False
                self.home.save(name, [self.scope, time.time()])
        except OSError:
            pass  # better twice than never
        return True

    def began_empty(self) -> bool:
        return any(self.home.load(self._start(source)) for source in ("startup", "clear"))

    def forget_starts(self) -> None:
        for source in _SOURCES:
            system.remove(self.home.path(self._start(source)))

    def _start(self, source: str) -> str:
        return f"{self.state('spoke')}.{source if source in _SOURCES else 'startup'}"

    def in_background(self, *task: str) -> None:
        self.home.create()
        flags = "-I" if sys.flags.isolated else "-P"
        entry = [sys.executable, flags, "-m", "ccarchive.hook", "--background", self.home.root]
        system.detach([*entry, *task], self.home.root)

    def recording_failure(self) -> _Recording:
        """Whatever goes wrong inside is kept for `doctor` and the next start, and not raised."""
        return _Recording(self)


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
