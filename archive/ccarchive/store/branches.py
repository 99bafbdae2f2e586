"""The names of branches, and a listing of them that is cheap enough for every command."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ccarchive.base.errors import BadInputError, FormatError
from ccarchive.base.system import listing, read_file
from ccarchive.base.text import file_name, from_file_name
from ccarchive.store import refs

FORMAT = 1
GROUPED_FORMAT = 2  # that of a snapshot whose side files lie in groups
FORMAT_FILE = "ccarchive-format"
ORIGIN_FILE = "ccarchive-origin"
# How far erasing has come. In the repository, so that a backup says what is true of itself.
ERASED_FILE = "ccarchive-erased"
SESSIONS = "sessions"
PINS = "pins"
HANDOFFS = "handoffs"
FORGOTTEN = "forgotten"
ERASED = "erased"
ERASED_KEY = "texts"  # of the one branch of that kind that a machine has
POLICY = "policy"
DAMAGED = "damaged"
KINDS = (SESSIONS, PINS, HANDOFFS, FORGOTTEN, ERASED, POLICY, DAMAGED)
_HEADS = "refs/heads/"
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

    @staticmethod
    def is_ref(ref: str) -> bool:
        return re.fullmatch(_REF, ref) is not None

    @classmethod
    def from_ref(cls, ref: str) -> Branch | None:
        match = re.fullmatch(_REF, ref)
        if match is None:
            return None
        return cls(match[1], match[2], from_file_name(match[3]))


def require_format(version: object, what: str) -> None:
    if version not in (FORMAT, GROUPED_FORMAT):
        raise FormatError(
            f"{what} is in format {version}, and this ccarchive reads formats up to "
            f"{GROUPED_FORMAT}. Upgrade ccarchive; nothing was changed."
        )


def check_format(root: str) -> None:
    written = read_marker(root, FORMAT_FILE)
    if written.isdecimal():
        require_format(int(written), root)


def read_marker(root: str, name: str) -> str:
    try:
        return read_file(os.path.join(root, name))[:100].decode("ascii", "replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def stamps(root: str, kind: str) -> dict[str, str]:
    """The tip of each branch of a kind, by its name. That of a damaged ref is empty."""
    return {ref[len(_HEADS) :]: tip for ref, tip in refs.under(root, _HEADS + kind).items()}


def names(root: str, kind: str, prefix: str = "") -> list[str]:
    """Of the branches of a kind whose keys begin so, without a look at any loose ref."""
    folder, start = f"{_HEADS}{kind}", file_name(prefix)
    found = refs.loose(root, folder)
    found += re.findall(rf" ({folder}/\w+/{start}[!-~]*)\n", refs.packed(root).text)
    return sorted({ref[len(_HEADS) :] for ref in found if ref.rpartition("/")[2].startswith(start)})


def of_kind(root: str, kind: str, prefix: str = "") -> list[Branch]:
    return _branches([_HEADS + name for name in names(root, kind, prefix)])


def with_key(root: str, kind: str, key: str) -> list[Branch]:
    """The branches that any origin has for one session or project."""
    folder, name = f"{_HEADS}{kind}/", file_name(key)
    found = set()
    for origin in listing(f"{root}/{folder}"):
        if os.path.exists(f"{origin.path}/{name}"):
            found.add(f"{folder}{origin.name}/{name}")
    found.update(ref for ref in refs.packed(root).named(name) if ref.startswith(folder))
    return _branches(sorted(found))


def _branches(listed: list[str]) -> list[Branch]:
    return [branch for branch in map(Branch.from_ref, listed) if branch]
