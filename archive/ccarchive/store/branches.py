"""The names of branches, and a listing of them that is cheap enough for every command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ccarchive.base.errors import BadInputError, FormatError
from ccarchive.base.system import listing
from ccarchive.base.text import file_name, from_file_name

FORMAT = 1
FORMAT_FILE = "ccarchive-format"
ORIGIN_FILE = "ccarchive-origin"
SESSIONS, PINS, HANDOFFS, FORGOTTEN, DAMAGED = (
    "sessions",
    "pins",
    "handoffs",
    "forgotten",
    "damaged",
)
KINDS = (SESSIONS, PINS, HANDOFFS, FORGOTTEN, DAMAGED)
_REF = rf"refs/heads/({'|'.join(KINDS)})/([0-9a-f]{{12}})/([A-Za-z0-9_%-]{{1,240}})"


class Branch(NamedTuple):
    kind: str
    origin: str
    key: str

    @property
    def name(self) -> str:
        key = file_name(self.key)
        if not 0 < len(key) <= 240:
            raise BadInputError(f"{self.key!r} is too long or too short for a session id.")
        return f"{self.kind}/{self.origin}/{key}"

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @classmethod
    def from_ref(cls, ref: str) -> Branch | None:
        match = re.fullmatch(_REF, ref)
        return cls(match[1], match[2], from_file_name(match[3])) if match else None


def require_format(version: object, what: str) -> None:
    if version != FORMAT:
        raise FormatError(
            f"{what} is in format {version}, and this ccarchive reads format {FORMAT}. "
            "Upgrade ccarchive; nothing was changed."
        )


def check_format(root: str) -> None:
    written = read_marker(root, FORMAT_FILE)
    if written.isdecimal():
        require_format(int(written), root)


def read_marker(root: str, name: str) -> str:
    try:
        with open(os.path.join(root, name), "rb") as file:
            return file.read(100).decode("ascii", "replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def stamps(root: str, kind: str) -> dict[str, str]:
    """For each branch name of a kind, a value that changes whenever the branch moves."""
    found = {name: commit for name, commit in _packed(root) if name.startswith(f"{kind}/")}
    for name, entry in _loose(root, kind):
        try:
            status = entry.stat()
        except FileNotFoundError:
            continue
        found[name] = f"{status.st_ino}:{status.st_ctime_ns}:{status.st_mtime_ns}"
    return found


def names(root: str, kind: str, prefix: str = "") -> list[str]:
    """Of the branches of a kind whose keys begin so, without a look at any ref."""
    start = file_name(prefix)
    found = {name for name, _ in _packed(root) if name.startswith(f"{kind}/")}
    found.update(name for name, _ in _loose(root, kind))
    return sorted(name for name in found if name.rpartition("/")[2].startswith(start))


def of_kind(root: str, kind: str, prefix: str = "") -> list[Branch]:
    found = (Branch.from_ref(f"refs/heads/{name}") for name in names(root, kind, prefix))
    return [branch for branch in found if branch]


def with_key(root: str, kind: str, key: str) -> list[Branch]:
    """The branches that any origin has for one session or project."""
    name = file_name(key)
    origins = listing(os.path.join(root, "refs", "heads", kind))
    found = {f"{kind}/{o.name}/{name}" for o in origins if os.path.exists(f"{o.path}/{name}")}
    found.update(n for n, _ in _packed(root) if n.startswith(kind) and n.endswith(f"/{name}"))
    return [branch for n in sorted(found) if (branch := Branch.from_ref(f"refs/heads/{n}"))]


def _loose(root: str, kind: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for origin in listing(os.path.join(root, "refs", "heads", kind)):
        for entry in listing(origin.path):
            if "." not in entry.name:
                yield f"{kind}/{origin.name}/{entry.name}", entry


def _packed(root: str) -> list[tuple[str, str]]:
    """Present only if the user has run `git gc`."""
    try:
        with open(os.path.join(root, "packed-refs"), encoding="ascii", errors="replace") as file:
            found = re.findall(r"(?m)^([0-9a-f]{40}) refs/heads/(\S+)$", file.read())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [(name, commit) for commit, name in found]
