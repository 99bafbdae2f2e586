"""The names under which Claude Code files each launch folder's transcripts."""

from __future__ import annotations

import os
import re
import unicodedata
from contextlib import suppress

from ccarchive.base import system
from ccarchive.base.patterns import Pattern

_LENGTH = 200
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def slug(launch: str) -> str:
    """Each UTF-16 unit that is no letter or digit becomes a dash; a long name is cut and hashed."""
    name = _dashed(launch)
    if len(name) <= _LENGTH:
        return name
    digest = 0
    for unit in memoryview(launch.encode("utf-16-le", "surrogatepass")).cast("H"):
        digest = (digest * 31 + unit) & 0xFFFFFFFF
    digest = min(digest, 2**32 - digest)
    suffix = ""
    while digest or not suffix:
        digest, digit = divmod(digest, 36)
        suffix = _DIGITS[digit] + suffix
    return f"{name[:_LENGTH]}-{suffix}"


def of_transcript(transcript: str) -> str:
    return os.path.basename(os.path.dirname(transcript))


def names(name: str, folder: str) -> bool:
    """Whether `name` is the folder's slug. On macOS, Claude Code composes the accents first."""
    spellings = {folder, unicodedata.normalize("NFC", folder)}
    return system.comparable(name) in {system.comparable(slug(each)) for each in spellings}


def folders_called(name: str) -> list[str]:
    """The existing folders with this slug. There can be several: a-b and a/b share one."""
    drive = re.match(r"([A-Za-z])--", name)
    tops = [os.sep]
    if drive:
        tops = [f"{drive[1]}:{os.sep}"]
    start = system.comparable(name[:_LENGTH])
    found = []
    while tops:
        entries = []
        with suppress(OSError):
            entries = system.listing(tops.pop())
        for entry in entries:
            dashed = _dashed(unicodedata.normalize("NFC", entry.path))[:_LENGTH]
            if start.startswith(system.comparable(dashed)) and os.path.isdir(entry.path):
                if names(name, entry.path):
                    found.append(entry.path)
                elif len(dashed) < len(start):
                    tops.append(entry.path)
    return found


def may_lie_under(name: str, pattern: Pattern) -> bool:
    """Whether a folder with this slug could lie under the pattern, for a folder that is gone."""
    for form in pattern.forms:
        parts = re.split(r"[*?]+", unicodedata.normalize("NFC", form))
        expression = ".*".join(_dashed(part)[:_LENGTH] for part in parts)
        if re.match(system.comparable(f"{expression}(-|$)"), system.comparable(name)):
            return True
    return False


def pattern_for(name: str) -> str:
    """A pattern that `may_lie_under` takes for the folder with this slug."""
    return re.sub("^([A-Za-z])/", r"\1:", name.replace("-", "/"))


def _dashed(path: str) -> str:
    two_units = "[\U00010000-\U0010ffff]"
    if not path.isascii():
        path = re.sub(two_units, "--", path)
    return re.sub("[^A-Za-z0-9]", "-", path)
