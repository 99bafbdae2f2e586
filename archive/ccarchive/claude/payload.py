"""What Claude Code writes to a hook's standard input."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TRIAL = "ccarchive-trial"  # the event with which `doctor` tries a hook line
FALLBACK = "fallback"  # marks the scope when a hook line tries the ccarchive on PATH
_ATTENDED_ENTRY_POINTS = ("cli", "claude-vscode", "claude-desktop")


class Payload:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self.event = self._text("hook_event_name")
        self.trigger = self._text("trigger")
        self.source = self._text("source")
        self.agent = self._text("agent_id")
        self.agent_type = self._text("agent_type")
        self.prompt = self._text("prompt")
        self.prompt_id = self._text("prompt_id")
        self.last_reply = self._text("last_assistant_message")
        self.model = self._text("model")
        self.command = self._text("command_name")
        self.command_arguments = self._text("command_args")
        self.transcript = os.path.expanduser(self._text("transcript_path"))
        stem = os.path.splitext(os.path.basename(self.transcript))[0]
        self.session = self._text("session_id") or stem
        # Unlike `cwd`, this does not follow the model's `cd`.
        self.launch = os.environ.get("CLAUDE_PROJECT_DIR") or self._text("cwd")

    @property
    def window(self) -> int:
        """The size of the model's context, or 0. Only the hooks after a reply are told it."""
        context = self._fields.get("context_window")
        if isinstance(context, dict) and isinstance(context.get("context_window_size"), int):
            return max(int(context["context_window_size"]), 0)
        return 0

    @property
    def skill(self) -> str:
        """The name of the skill that the model is about to start, if it is."""
        given = self._fields.get("tool_input")
        if self._text("tool_name") != "Skill" or not isinstance(given, dict):
            return ""
        return str(given.get("skill", ""))

    @property
    def last_call(self) -> str:
        """The id of the last tool call of a batch."""
        calls = _objects(self._fields.get("tool_calls"))
        if not calls:
            return ""
        return str(calls[-1].get("tool_use_id", ""))

    @property
    def unsent(self) -> str:
        """The prompt or tool results that the next request will add to the context."""
        calls = _objects(self._fields.get("tool_calls"))
        return self.prompt + "".join(_text_in(call.get("tool_response")) for call in calls)

    def _text(self, name: str) -> str:
        value = self._fields.get(name)
        if isinstance(value, str) and "\0" not in value:
            return value
        return ""


def _objects(value: object) -> list[dict[str, object]]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def _text_in(result: object) -> str:
    """Without images, whose length says nothing about their tokens."""
    if isinstance(result, str):
        return result
    return "".join(str(block.get("text", "")) for block in _objects(result))


def is_interactive() -> bool:
    """Whether someone is there to read a message and to type /clear: terminal, editor or app."""
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    if attended in ("0", "1"):
        return attended == "1"
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _ATTENDED_ENTRY_POINTS


def parse(received: bytes) -> Payload | None:
    """None unless it is a whole JSON object."""
    try:
        fields = json.loads(received.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    return Payload(fields)
