"""PreToolUse: Claude may start the recall skill without a prompt, as the skill only reads.

It is a hook because a plugin cannot bring a permission rule.
"""

from __future__ import annotations

from ccarchive.claude import settings, wiring
from ccarchive.hooks.call import Call
from ccarchive.transcript.lines import items, mapping, string

# Where `install` wrote it, the skill also goes by the name of its folder.
_NAMES = ("ccarchive:recall", "ccarchive-recall")


def allow_recall(call: Call) -> None:
    if call.payload.skill in _NAMES:
        call.allows_tool = not _asks_about_skills(call.payload.launch)


def _asks_about_skills(launch: str) -> bool:
    """Claude Code puts the user's `deny` rules above a hook's answer, but not these."""
    paths = [settings.path_of(scope, launch) for scope in wiring.SCOPES]
    for path in paths + settings.managed_paths():
        permissions = mapping(settings.values_in(path).get("permissions"))
        if any(string(rule).startswith("Skill") for rule in items(permissions.get("ask"))):
            return True
    return False
