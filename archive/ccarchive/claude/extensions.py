"""The slash commands and the recall skill, as files in a folder that Claude Code reads.

Each file ends with a checksum of itself. One that does not match is the user's, and stays.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import system

PROMPTS = os.path.join(os.path.dirname(__file__), "prompts")
# These places give the commands the names that they have in the plugin.
_COMMANDS, _SKILL = "commands/ccarchive", "skills/ccarchive-recall"
_FILES = {
    f"{_COMMANDS}/diff.md": "diff.md",
    f"{_COMMANDS}/pin.md": "pin.md",
    f"{_SKILL}/SKILL.md": "recall.md",
}
_IGNORE_FILES = [f"{_COMMANDS}/.gitignore", f"{_SKILL}/.gitignore"]
_MARK = "<!-- Written by ccarchive install, which leaves it alone once you change it. "


class Changes(NamedTuple):
    to_write: dict[str, str]  # content by path
    to_remove: list[str]
    left_alone: list[str]  # the user's own files in these places


def for_install(folder: str, scope: str) -> Changes:
    """`folder` holds the scope's settings file. Nothing is to be done if all is up to date."""
    wanted = {name: _prompt(source, scope) for name, source in _FILES.items()}
    if scope == "local":
        wanted |= dict.fromkeys(_IGNORE_FILES, "*\n")
    return _changes(folder, wanted)


def for_uninstall(folder: str) -> Changes:
    return _changes(folder, {})


def apply(changes: Changes) -> None:
    for path, content in changes.to_write.items():
        system.edit_file(path, content.encode())
    for path in changes.to_remove:
        system.remove(path)
        with suppress(OSError):  # a folder that holds anything else stays
            os.rmdir(os.path.dirname(path))
            os.rmdir(os.path.dirname(os.path.dirname(path)))


def _changes(folder: str, wanted: dict[str, str]) -> Changes:
    changes = Changes({}, [], [])
    for name in [*_FILES, *_IGNORE_FILES]:
        path = os.path.join(folder, *name.split("/"))
        present = _read(path)
        if present is not None and present != _signed(present.rpartition(_MARK)[0]):
            changes.left_alone.append(path)
        elif name in wanted:
            if present != _signed(wanted[name]):
                changes.to_write[path] = _signed(wanted[name])
        elif present is not None:
            changes.to_remove.append(path)
    return changes


def _prompt(source: str, scope: str) -> str:
    with open(os.path.join(PROMPTS, source), encoding="utf-8") as file:
        text = file.read()
    text = text.replace("\nname: recall\n", "\nname: ccarchive:recall\n")
    if scope != "project" and not shutil.which("ccarchive"):
        text = text.replace("ccarchive recall", f"{_program()} recall")
    return text


def _program() -> str:
    """For an environment that is not on PATH."""
    script = shutil.which("ccarchive", path=sysconfig.get_path("scripts"))
    if script:
        return system.shell_word(script)
    return f"{system.shell_word(sys.executable)} -P -m ccarchive"


def _signed(content: str) -> str:
    return f"{content}{_MARK}{hashlib.sha256(content.encode()).hexdigest()[:12]} -->\n"


def _read(path: str) -> str | None:
    """Line ends are read as \\n, whatever git made of them."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
