"""Where the archive lives, and the small files beside it."""

from __future__ import annotations

import json
import os
import re
import stat
import sys

from ccarchive.base import system
from ccarchive.base.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def client_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


class Home:
    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(os.path.expanduser(root))
        self.repository = self.path("archive.git")
        self.config = self.path("config.toml")

    @classmethod
    def find(cls, installed_with: str | None = None) -> Home:
        return cls(
            os.environ.get("CCARCHIVE_HOME")
            or installed_with
            or advertised()
            or system.data_folder(os.environ)
        )

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def create(self) -> None:
        os.makedirs(self.root, 0o700, exist_ok=True)
        mode = os.stat(self.root).st_mode
        if not mode & 0o077:
            return
        if mode & stat.S_ISVTX or os.path.normcase(self.root) in _shared_folders(self.root):
            raise BadInputError(
                f"The archive needs a private folder of its own, not {self.root}. "
                "Set CCARCHIVE_HOME to a new folder."
            )
        if sys.platform != "win32":
            os.chmod(self.root, mode & 0o700)

    def advertise(self) -> None:
        """Let hooks and shells find this home even where their environments differ."""
        if self.root != (advertised() or system.data_folder({})):
            system.edit_file(_pointer(), os.fsencode(self.root) + b"\n")

    def load(self, name: str) -> Any:
        """A state or cache file; None if it is absent or unreadable."""
        try:
            return json.loads(system.read_file(self.path(name)))
        except (OSError, ValueError):
            return None

    def save(self, name: str, value: Any, durable: bool = False) -> None:
        self.create()
        os.makedirs(os.path.dirname(self.path(name)), 0o700, exist_ok=True)
        system.write_file(self.path(name), [json.dumps(value).encode()], durable=durable)

    def delete(self, folder: str, names: str) -> None:
        """Delete the entries of one of the home's folders whose names match a regular expression,
        then the folder if that leaves it empty. The home may have been the user's own folder
        before, so no folder directly in it is ever deleted whole."""
        for entry in system.listing(self.path(folder)):
            if not re.fullmatch(rf"{names}|\.ccarchive-[0-9a-f]{{12}}\.tmp", entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                system.remove_tree(entry.path)
            else:
                system.remove(entry.path)
        try:  # noqa: SIM105
            os.rmdir(self.path(folder))
        except OSError:
            pass

    def lock(self, name: str, shared: bool = False, patience: float = float("inf")) -> system.Lock:
        self.create()
        return system.Lock(self.path("locks", name), shared, patience)


def advertised() -> str | None:
    try:
        return os.fsdecode(system.read_file(_pointer()).strip())
    except OSError:
        return None


def _shared_folders(root: str) -> list[str]:
    """Windows has no mode that marks them."""
    found = [os.path.expanduser("~"), os.path.splitdrive(root)[0] + os.sep]
    if sys.platform == "win32":
        for name in ("TEMP", "TMP", "PUBLIC", "PROGRAMDATA"):
            found.append(os.environ.get(name, ""))
    return [os.path.normcase(os.path.normpath(folder)) for folder in found]


def _pointer() -> str:
    return os.path.join(client_folder(), "ccarchive-home")
