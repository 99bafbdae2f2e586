"""The shell line of a hook.

Exit status 2 would block the user, and a shell or Python can give it for reasons of their own. So
every line ends in status 0 or 1, and a hook refuses through JSON. Claude Code prints the lines of
the compaction hooks after each /compact, so those are kept short.

A line that cannot start ccarchive says so at the start of a session, which is the only hook whose
message the user always sees.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys

from ccarchive.claude.payload import FALLBACK

INSTALL_ADVICE = (
    "ccarchive is not on PATH or does not start, so this session is not being archived. "
    "Install it from a clone of its repository with: pipx install --force PATH_TO_CLONE"
)
REINSTALL_ADVICE = (
    "ccarchive does not start, so this session is not being archived. Its Python was probably "
    "upgraded, moved or deleted. Install it again (with pipx: pipx reinstall ccarchive), "
    "then run: ccarchive install"
)
_PROGRAM = "ccarchive-hook"


def by_interpreter(
    scope: str, event: str, home: str, isolation: str, python: str = "", platform: str = ""
) -> str:
    """For one user's settings. If that Python fails, the ccarchive on PATH stands in."""
    python = python or _lasting_path(sys.executable)
    on_windows = (platform or sys.platform) == "win32"
    if on_windows:
        python, home = python.replace("\\", "/"), home.replace("\\", "/")
    module = f"{isolation} -m ccarchive.hook {scope}"
    failure = "exit 1"
    if event == "SessionStart":
        failure = _say(REINSTALL_ADVICE)

    # The stand-in finds the home by the note that `install` leaves, which keeps the line short.
    posix = (
        f"{shlex.quote(python)} {module} {shlex.quote(home)}"
        f" || {_PROGRAM} {FALLBACK}:{scope} 2>/dev/null || {failure}"
    )
    if not on_windows:
        return posix
    attempts = [
        _attempt(f"& {_powershell_word(python)} {module} {_powershell_word(home)}"),
        _attempt(f"{_PROGRAM} {FALLBACK}:{scope}"),
    ]
    return _for_both_shells(posix, "; ".join([*attempts, _finally(failure)]))


def by_name(scope: str, event: str) -> str:
    """For the plugin and a project's shared settings, which reach machines of every kind, and
    people who have no ccarchive."""
    run = f"{_PROGRAM} {scope}"
    if event != "SessionStart":
        return f"{run}; exit 0"  # the same in both shells; SessionStart reports what failed
    advice = _say(INSTALL_ADVICE)
    return _for_both_shells(f"{run} || {advice}", f"{_attempt(run)}; {_finally(advice)}")


def is_ours(line: str) -> bool:
    """Also as earlier versions wrote it."""
    return bool(
        re.search(rf" -m ccarchive\.hook |(^|; |; then ){_PROGRAM} (project|plugin)\b", line)
    )


def _for_both_shells(posix: str, powershell: str) -> str:
    """On Windows, Claude Code runs a hook in Git Bash if there is one, and else in PowerShell.

    To sh, `# <#` in backquotes is an empty command, and all from #> on is a comment. To
    PowerShell, all between <# and #> is one. In both, `set` does nothing that shows.
    """
    return f"set _ `# <#`; {posix}; exit #>; {powershell}"


def _say(message: str) -> str:
    """Both shells read this alike, as long as the message has no apostrophe."""
    return f"echo '{json.dumps({'systemMessage': message})}'"


def _attempt(command: str) -> str:
    """Windows PowerShell 5.1 has no `||`."""
    return f"try {{ {command}; if ($LASTEXITCODE -eq 0) {{ exit 0 }} }} catch {{}}"


def _finally(command: str) -> str:
    """Without an `exit`, PowerShell may pass on the status of what failed before."""
    if command.startswith("exit"):
        return command
    return f"{command}; exit 0"


def _powershell_word(word: str) -> str:
    """PowerShell takes typographic apostrophes for quotation marks too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _lasting_path(python: str) -> str:
    """Homebrew deletes Cellar/NAME/VERSION at an upgrade, and points opt/NAME at the new one."""
    lasting = re.sub(r"/Cellar/([^/]+)/[^/]+/", r"/opt/\1/", python)
    if os.path.exists(lasting):
        return lasting
    return python
