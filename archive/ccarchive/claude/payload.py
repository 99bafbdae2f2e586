"""What Claude Code writes to a hook's standard input."""

from __future__ import annotations

import json
import os

from ccarchive.base.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE = 3.0
_ATTENDED_ENTRY_POINTS = ("cli", "claude-vscode", "claude-desktop")


class Payload:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self.event = self._text("hook_event_name")
        self.trigger = self._text("trigger")
        self.source = self._text("source")
        self.agent = self._text("agent_id")
        self.prompt = self._text("prompt")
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


def read() -> Payload:
    """Returns as soon as the JSON is whole: Claude Code may leave the stream open."""
    import _thread  # threading costs the prompt hook a tenth of its time to import

    parsed: list[Any] = []
    done = _thread.allocate_lock()
    done.acquire()

    def pump() -> None:
        received = b""
        try:
            while not parsed and (chunk := os.read(0, 1 << 20)):
                received += chunk
                if received.rstrip().endswith(b"}"):
                    try:  # noqa: SIM105
                        parsed.append(json.loads(received.decode("utf-8-sig", "replace")))
                    except (ValueError, RecursionError):
                        pass
        except OSError:
            pass
        finally:
            done.release()

    _thread.start_new_thread(pump, ())
    done.acquire(timeout=_PATIENCE)
    if not parsed or not isinstance(parsed[0], dict):
        raise BadInputError("The hook's standard input held no JSON object.")
    return Payload(parsed[0])
