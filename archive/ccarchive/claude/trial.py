"""Trying a hook line the way that Claude Code runs it: in a shell, with a payload."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from ccarchive.claude import payload

_PATIENCE = 30


class Trial(NamedTuple):
    failure: str = ""  # why ccarchive did not start
    home: str = ""  # the archive that the hook uses when CCARCHIVE_HOME is not set
    by_fallback: bool = False  # its own Python failed, and the ccarchive on PATH stood in


def run(line: str) -> Trial:
    environment = {name: value for name, value in os.environ.items() if name != "CCARCHIVE_HOME"}
    given = json.dumps({"hook_event_name": payload.TRIAL}).encode()
    try:
        result = subprocess.run(
            [*_shell(), line], input=given, env=environment, capture_output=True, timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Trial(str(error))
    try:
        reply = json.loads(result.stdout)
        return Trial("", reply["home"], reply["route"] == payload.FALLBACK)
    except (ValueError, KeyError, TypeError):
        complaint = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Trial(complaint or "no working ccarchive-hook of this version is on PATH")


def _shell() -> list[str]:
    """On Windows, Claude Code takes Git Bash if there is one, and otherwise PowerShell."""
    if sys.platform != "win32":
        return ["/bin/sh", "-c"]
    bash = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")
    git = shutil.which("git")
    if git and not bash:
        bash = os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe")
    if os.path.isfile(bash):
        return [bash, "-c"]
    return [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"]
