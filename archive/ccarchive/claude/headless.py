"""One question to the user's own Claude Code: no tools, no hooks and no saved session."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

from ccarchive.base.errors import ArchiveError, NotFoundError
from ccarchive.base.text import shorten

_PATIENCE = 600
# Set when ccarchive is itself run from a session; the question is no part of that session.
_OF_THE_OUTER_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT")


def program() -> str:
    found = shutil.which("claude")
    if not found:
        raise NotFoundError(
            "--ask needs Claude Code, and there is no `claude` on the PATH. "
            "Install it, or run diff without --ask."
        )
    return os.path.abspath(found)


def answer(role: str, prompt: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k not in _OF_THE_OUTER_SESSION}
    environment["CLAUDE_CODE_SAFE_MODE"] = "1"  # no CLAUDE.md, skills or plugins
    # An empty folder, so that no project's settings apply.
    with tempfile.TemporaryDirectory(prefix="ccarchive-ask-", ignore_cleanup_errors=True) as folder:
        settings = os.path.join(folder, "settings.json")
        with open(settings, "w", encoding="utf-8") as file:
            json.dump({"disableAllHooks": True, "autoMemoryEnabled": False}, file)
        command = [
            *(program(), "--print", "--output-format", "json", "--system-prompt", role),
            *("--settings", settings, "--no-session-persistence"),
            *("--strict-mcp-config", "--disable-slash-commands", "--tools", ""),
        ]
        try:
            done = subprocess.run(
                command,
                input=prompt.encode(),
                capture_output=True,
                cwd=folder,
                env=environment,
                timeout=_PATIENCE,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ArchiveError(f"Claude Code gave no answer in {_PATIENCE} seconds.") from None
    return _text_of(done)


def _text_of(done: subprocess.CompletedProcess[bytes]) -> str:
    result = None
    with suppress(ValueError):
        result = json.loads(done.stdout)
    if isinstance(result, list) and result:  # with the setting `verbose`, every event is listed
        result = result[-1]
    if not isinstance(result, dict):
        said = (done.stderr or done.stdout).decode(errors="replace")
        raise ArchiveError(
            f"Claude Code ended with status {done.returncode} and no answer: {shorten(said, 300)}"
        )
    text = str(result.get("result") or "")
    if result.get("stop_reason") == "refusal":
        raise ArchiveError("Claude declined to judge this session. Run diff without --ask.")
    if done.returncode or result.get("is_error"):
        reason = text or str(result.get("subtype"))
        raise ArchiveError(f"Claude Code could not answer: {shorten(reason, 300)}")
    return text
