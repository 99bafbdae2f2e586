"""The one table of hooks, from which settings entries and the plugin's hooks file are made."""

from __future__ import annotations

from typing import Any

from ccarchive.base.config import Config
from ccarchive.claude import hook_lines

SCOPES = ("user", "project", "local")
# The hooks that every installation has, with their timeouts in seconds.
ARCHIVING = {
    "SessionStart": 30,
    "PreCompact": 120,
    "SubagentStop": 20,
    "PostCompact": 30,
    "SessionEnd": 30,
    "UserPromptExpansion": 60,
    "PreToolUse": 10,
}
# With these, other subagents, slash commands and tools do not even start a process.
_MATCHERS = {
    "SubagentStop": "^$",  # the agent that writes a summary has no type
    "UserPromptExpansion": "^ccarchive:(diff|pin)$",
    "PreToolUse": "^Skill$",
}
_FEATURE_TIMEOUT = 20


def feature_events(config: Config) -> dict[str, int]:
    events = []
    if config["timestamps"]:
        events.append("UserPromptSubmit")
    if config["guard.mode"] != "off":
        events += ["UserPromptSubmit", "PostToolBatch", "Stop"]
    return dict.fromkeys(events, _FEATURE_TIMEOUT)


def command(scope: str, event: str, home: str = "", isolation: str = "-I") -> str:
    if scope in ("user", "local"):
        return hook_lines.by_interpreter(scope, event, home, isolation)
    return hook_lines.by_name(scope, event)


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


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and hook_lines.is_ours(str(hook.get("command")))
