"""The hooks' entry: `python -m ccarchive.hook SCOPE [HOME]`, with the payload on standard input.

It imports only what the event needs, and never exits 2, which would block the user.
"""

from __future__ import annotations

import json
import os
import sys

from ccarchive.base.home import Home
from ccarchive.claude import payload
from ccarchive.hooks.call import Call

_HANDLERS = {
    "SessionStart": ("start", "session_start"),
    "PreCompact": ("saving", "pre_compact"),
    "PostCompact": ("saving", "post_compact"),
    "SessionEnd": ("saving", "session_end"),
    "UserPromptSubmit": ("turn", "prompt"),
    "PostToolUse": ("turn", "tool_used"),
    "PostToolBatch": ("turn", "watch_context"),
    "Stop": ("turn", "watch_context"),
}


def main() -> None:
    try:
        status = _run(sys.argv[1:])
    except BaseException as error:
        os.write(2, f"ccarchive: {error!r}\n".encode(errors="replace"))
        status = 1
    os._exit(status)  # tearing down the interpreter would only keep the user waiting


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["--check"]:
        __import__("ccarchive.sessions.capture")
        return 0
    if arguments[:1] == ["--background"]:
        from ccarchive.hooks import background

        background.run(*arguments[1:])
        return 0
    scope, installed_with = [*arguments, "", ""][:2]
    call = Call(Home.find(installed_with), scope or "user", payload.Payload({}))
    with call.recording_failure():
        call.payload = payload.read()
        if call.payload.event in _HANDLERS:
            module, function = _HANDLERS[call.payload.event]
            getattr(__import__(f"ccarchive.hooks.{module}", fromlist=[function]), function)(call)
    if reply := call.reply():
        with open(1, "wb", closefd=False) as output:
            output.write(json.dumps(reply).encode() + b"\n")
    elif call.failure and call.payload.event == "PreCompact":
        os.write(2, f"ccarchive: {call.failure}\n".encode(errors="replace"))
        return 1
    return 0


if __name__ == "__main__":
    main()
