"""The one table of hooks, from which settings entries and the plugin's hooks file are made."""

from __future__ import annotations

import json
import sys
from typing import Any

from ccarchive.base import system
from ccarchive.base.config import Config

SCOPES = ("user", "project", "local")
# The hooks that every installation has, with their timeouts in seconds.
ARCHIVING = {
    "SessionStart": 30,
    "PreCompact": 120,
    "SubagentStop": 20,
    "PostCompact": 30,
    "SessionEnd": 30,
}
# The agent that writes a summary has no type, so no other subagent starts a process.
_MATCHERS = {"SubagentStop": "^$"}
_FEATURE_TIMEOUT = 20
INSTALL_ADVICE = (
    "ccarchive is not installed or not on PATH, so this session is not being archived. "
    "Install it from a clone of its repository with: pipx install PATH_TO_CLONE"
)


def feature_events(config: Config) -> dict[str, int]:
    events = []
    if config["timestamps"]:
        events.append("UserPromptSubmit")
    if config["guard.mode"] != "off":
        events += ["UserPromptSubmit", "PostToolBatch", "Stop"]
    return dict.fromkeys(events, _FEATURE_TIMEOUT)


def command(scope: str, event: str, home: str = "", isolation: str = "-I") -> str:
    """Exit status 2 would block the user, and a shell or Python can give it for reasons of
    their own. So every line ends in `|| exit 1`, and the guard refuses through JSON."""
    if scope in ("user", "local"):
        interpreter, place = system.shell_word(sys.executable), system.shell_word(home)
        return f"{interpreter} {isolation} -m ccarchive.hook {scope} {place} || exit 1"
    advice = json.dumps({"systemMessage": INSTALL_ADVICE})
    missing = f"echo '{advice}'" if event == "SessionStart" else "exit 0"
    found = "command -v ccarchive-hook >/dev/null"
    return f"if {found}; then ccarchive-hook {scope} || exit 1; else {missing}; fi"


def hooks(
    scope: str, events: dict[str, int], home: str = "", isolation: str = "-I"
) -> dict[str, Any]:
    """For each event, the group that goes into a settings file's `hooks`."""
    groups: dict[str, Any] = {}
    for event, timeout in events.items():
        line = command(scope, event, home, isolation)
        groups[event] = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
        if event in _MATCHERS:
            groups[event] = {"matcher": _MATCHERS[event], **groups[event]}
    return groups


def plugin_hooks() -> dict[str, Any]:
    return {"hooks": {event: [group] for event, group in hooks("plugin", ARCHIVING).items()}}


def is_ours(hook: Any) -> bool:
    line = hook.get("command") if isinstance(hook, dict) else None
    marks = (" -m ccarchive.hook ", "; then ccarchive-hook ")
    return isinstance(line, str) and any(mark in line for mark in marks)
