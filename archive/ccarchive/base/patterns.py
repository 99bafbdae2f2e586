"""The folders and patterns of `exclude`, and which folders lie under one."""

from __future__ import annotations

import os
import re
import sys
from fnmatch import fnmatchcase

from ccarchive.base.system import comparable


class Pattern:
    """An absolute path names one folder; a relative one, every folder that ends in it."""

    def __init__(self, typed: str, literal: bool = False) -> None:
        self.typed = typed
        self.path = native(typed).removesuffix(f"{os.sep}**")
        self._wild = not literal
        # A path from another machine is absolute too, whatever this system makes of it.
        self.is_absolute = bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", self.path))
        if self.is_absolute:
            self.forms = {self.path, os.path.realpath(self.path)}
        else:
            self.forms = {f"*/{self.path}"}
        self._spellings = set(map(_spelling, self.forms))

    def holds(self, folder: str) -> bool:
        """Whether the pattern names this folder, or a folder above it."""
        if not folder:
            return False
        inside = _spelling(folder) + "/"
        for form in self._spellings:
            if inside.startswith(form + "/"):
                return True
            if self._wild and fnmatchcase(inside, form + "/*"):
                return True
        return False


def native(typed: str) -> str:
    """A path as this system spells it. Git Bash writes C:\\ as /c/."""
    path = os.path.expanduser(typed.strip())
    if sys.platform == "win32":
        path = re.sub(r"^/(?:cygdrive/)?([A-Za-z])(/|$)", r"\1:/", path)
    return os.path.normpath(path)


def _spelling(path: str) -> str:
    return comparable(path).replace("\\", "/").rstrip("/")
