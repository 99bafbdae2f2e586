"""/ccarchive:diff and /ccarchive:pin. The hook answers them itself, so no request is made."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys

from ccarchive.base.text import harmless
from ccarchive.hooks.call import Call
from ccarchive.memory import pinned

_COLUMNS = 76  # Claude Code indents the answer, and does not say how wide its window is
_QUOTED = r"""(?s)"([^"]+)"|'([^']+)'|“([^”]+)”"""


def answer(call: Call) -> None:
    typed = call.payload.command_arguments.strip()
    if call.payload.command == "ccarchive:pin":
        arguments = ["pin", *_pin_arguments(typed)]
    elif call.payload.command == "ccarchive:diff":
        arguments = ["diff", *_split(typed)]
    else:
        return
    if not _twin_has_answered(call):
        call.refusal = _output_of(call, arguments) or "ccarchive printed nothing."


def _pin_arguments(typed: str) -> list[str]:
    """No shell has been here, so the text stays as it was typed, apostrophes and all."""
    options = []
    if re.match(r"--project\b", typed):
        options, typed = ["--project"], typed.removeprefix("--project").strip()
    words = typed.split(maxsplit=1)
    if not words or words[0] in ("--list", "--remove", "--help"):
        return [*options, *words]
    if words[0].lower() not in (*pinned.REMOVING, *pinned.LISTING):
        words = [typed]
    return [*options, "--", *map(_unquoted, words)]


def _unquoted(text: str) -> str:
    if re.fullmatch(_QUOTED, text):
        return text[1:-1]
    return text


def _split(typed: str) -> list[str]:
    try:
        return [_unquoted(word) for word in shlex.split(typed, posix=False)]
    except ValueError:  # an open quotation mark; the command will say what it cannot find
        return typed.split()


def _twin_has_answered(call: Call) -> bool:
    """Installed in two places, the hook runs twice, and a pin can be removed only once."""
    if not call.payload.prompt_id:
        return False
    own = [call.payload.prompt_id, call.scope]

    def claimed(earlier: list[str] | None) -> list[str]:
        if earlier and earlier[0] == call.payload.prompt_id:
            return earlier
        return own

    return claimed(call.notes.update("slash", claimed)) != own


def _output_of(call: Call, arguments: list[str]) -> str:
    surroundings = {
        "CCARCHIVE_HOME": call.home.root,
        "CLAUDE_CODE_SESSION_ID": call.payload.session,
        "COLUMNS": str(_COLUMNS),
    }
    result = subprocess.run(
        [sys.executable, "-E", "-P", "-m", "ccarchive", *arguments],
        cwd=call.payload.launch or None,
        env=os.environ | surroundings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return harmless(result.stdout.decode(errors="replace")).strip()
