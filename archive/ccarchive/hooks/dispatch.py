"""From a hook's payload to its handler, and from the handler's result to the hook's reply."""

from __future__ import annotations

import json
import os
import sys

from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home
from ccarchive.claude import payload
from ccarchive.hooks.call import Call

# By name, so that each event imports only its own module.
_HANDLERS = {
    "SessionStart": ("start", "session_start"),
    "PreCompact": ("saving", "pre_compact"),
    "SubagentStop": ("summary", "keep"),
    "PostCompact": ("saving", "post_compact"),
    "SessionEnd": ("saving", "session_end"),
    "UserPromptExpansion": ("slash", "answer"),
    "PreToolUse": ("skill", "allow_recall"),
    "UserPromptSubmit": ("turn", "prompt"),
    "PostToolBatch": ("turn", "watch_context"),
    "Stop": ("turn", "watch_context"),
}


def run(received: bytes, scope: str = "user", installed_with: str = "") -> int:
    """Returns the exit status. A scope such as fallback:user means that the hook's own Python
    has failed, and this is the ccarchive on PATH."""
    route, _, scope = scope.rpartition(":")
    if route == payload.FALLBACK and not received:
        return 1  # that Python did run: it read the payload, and has reported its own failure
    parsed = payload.parse(received)
    call = Call(Home.find(installed_with), scope, parsed or payload.Payload({}))
    if call.payload.event == payload.TRIAL:
        __import__("ccarchive.sessions.capturing.capture")
        _reply({"home": call.home.root, "route": route})
        return 0
    with call.recording_failure():
        if parsed is None:
            raise BadInputError("The hook's standard input held no JSON object.")
        _handle(call)
    if route == payload.FALLBACK and call.payload.source == "startup":
        call.tell(
            "the Python that the hooks name no longer runs ccarchive, so the ccarchive on your "
            f"PATH is archiving instead. To update the hooks: `ccarchive install --scope {scope}`"
        )
    reply = call.reply()
    if call.refusal and call.payload.command:
        # Otherwise the command would be repeated below its answer.
        specific = {"hookEventName": call.payload.event, "suppressOriginalPrompt": True}
        reply["hookSpecificOutput"] = specific
    if reply:
        _reply(reply)
    elif call.failure and call.payload.event == "PreCompact":
        os.write(2, f"ccarchive: {call.failure}\n".encode(errors="replace"))
        return 1
    return 0


def _handle(call: Call) -> None:
    if call.payload.event in _HANDLERS:
        name, function = _HANDLERS[call.payload.event]
        module = f"ccarchive.hooks.{name}"
        __import__(module)
        getattr(sys.modules[module], function)(call)


def _reply(reply: object) -> None:
    with open(1, "wb", closefd=False) as output:
        output.write(json.dumps(reply).encode() + b"\n")
