"""Commands that are printed for the user to paste, in the words of the shell that they are in."""

from __future__ import annotations

import os
import re
import shlex
import sys
from functools import cache

POSIX, POWERSHELL, CMD = "posix", "powershell", "cmd"


@cache
def current() -> str:
    if sys.platform != "win32":
        return POSIX
    import shellingham

    try:
        name = shellingham.detect_shell()[0]
    except shellingham.ShellDetectionFailure:
        if "MSYSTEM" in os.environ:  # Git Bash, whose children lose sight of their parent
            return POSIX
        return POWERSHELL
    return {"cmd": CMD, "powershell": POWERSHELL, "pwsh": POWERSHELL}.get(name, POSIX)


def quote(word: str, shell: str | None = None) -> str:
    shell = shell or current()
    if shell == POSIX:
        return shlex.quote(word)
    if re.fullmatch(r"[\w./\\-][\w./\\:@-]*", word):
        return word
    if shell == CMD:
        # Inside quotes cmd still expands %NAME%, and only outside them does ^ escape.
        return '"' + word.replace('"', '""').replace("%", '"^%"') + '"'
    return _powershell_text(word)


def command(
    folder: str, variables: dict[str, str], words: list[str], shell: str | None = None
) -> str:
    """Goes to `folder` and runs `words`. The variables hold for that one run."""
    shell = shell or current()
    run = " ".join(quote(word, shell) for word in words)
    if shell == POSIX:
        settings = [f"{name}={shlex.quote(value)} " for name, value in variables.items()]
        return f"cd {shlex.quote(folder)} && {''.join(settings)}{run}"
    if shell == CMD:
        if variables:
            settings = [f"set {name}={value}&& " for name, value in variables.items()]
            run = f'cmd /c "{"".join(settings)}{run}"'
        return f"cd /d {quote(folder, CMD)} && {run}"
    for number, (name, value) in enumerate(variables.items()):
        saved, variable = f"$was{number}", f"$env:{name}"
        run = (
            f"{saved} = {variable}; try {{ {variable} = {_powershell_text(value)}; {run} }} "
            f"finally {{ {variable} = {saved} }}"
        )
    return f"cd -LiteralPath {_powershell_text(folder)}; {run}"


def _powershell_text(text: str) -> str:
    """PowerShell takes typographic quotes for quotes too."""
    return "'" + re.sub("(['‘’‚‛])", r"\1\1", text) + "'"
