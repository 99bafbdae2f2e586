"""What the client writes to a hook's standard input."""

from __future__ import annotations

import json
import os

from ccarchive.base.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE = 3.0


class Payload:
    def __init__(self, fields: dict[str, Any]) -> None:
        def text(name: str) -> str:
            value = fields.get(name)
            return value if isinstance(value, str) and "\0" not in value else ""

        self.event, self.trigger = text("hook_event_name"), text("trigger")
        self.source, self.agent = text("source"), text("agent_id")
        self.prompt, self.last_reply = text("prompt"), text("last_assistant_message")
        self.transcript = os.path.expanduser(text("transcript_path"))
        stem = os.path.splitext(os.path.basename(self.transcript))[0]
        self.session = text("session_id") or stem
        # Unlike `cwd`, this does not follow the model's `cd`.
        self.launch = os.environ.get("CLAUDE_PROJECT_DIR") or text("cwd")
        window = fields.get("context_window")
        size = window.get("context_window_size") if isinstance(window, dict) else None
        self.window = size if isinstance(size, int) and size > 0 else None
        calls = fields.get("tool_calls")
        self._calls = [c for c in calls if isinstance(c, dict)] if isinstance(calls, list) else []
        self.last_call = str(self._calls[-1].get("tool_use_id", "")) if self._calls else ""

    @property
    def unsent(self) -> str:
        """The prompt or tool results that the next request will add to the context."""
        results = (call.get("tool_response") for call in self._calls)
        return self.prompt + "".join(map(_text_in, results))


def _text_in(result: Any) -> str:
    """Without images, whose length says nothing about their tokens."""
    if isinstance(result, list):
        return "".join(str(block.get("text", "")) for block in result if isinstance(block, dict))
    return result if isinstance(result, str) else ""


def is_interactive() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def read() -> Payload:
    """Returns as soon as the JSON is whole: the client may leave the stream open."""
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
