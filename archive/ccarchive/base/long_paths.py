"""Windows takes a path of 260 characters or more only with a prefix, and else finds no file."""

import os
import sys

_PREFIX, _NETWORK_PREFIX = "\\\\?\\", "\\\\?\\UNC\\"
_LONGEST_FOLDER = 247


def reachable(path: str, always: bool = False) -> str:
    """For opening and listing. What is stored, shown or compared is the plain path."""
    is_long = always or len(path) > _LONGEST_FOLDER
    if sys.platform == "win32" and is_long and not path.startswith(_PREFIX):
        path = os.path.abspath(path)
        if path.startswith("\\\\"):
            return _NETWORK_PREFIX + path[2:]
        return _PREFIX + path
    return path


def plain(path: str) -> str:
    if path.startswith(_NETWORK_PREFIX):
        return "\\\\" + path.removeprefix(_NETWORK_PREFIX)
    return path.removeprefix(_PREFIX)
