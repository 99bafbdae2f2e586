"""Line ends and encodings, which Claude Code keeps on disk but leaves out of what it records."""

from __future__ import annotations

import difflib
from typing import NamedTuple

BOM = "\ufeff"


class Content(NamedTuple):
    text: str  # with its own line ends, and its byte order mark
    utf16: bool = False

    @classmethod
    def from_bytes(cls, data: bytes) -> Content:
        if data.startswith(b"\xff\xfe") and len(data) % 2 == 0:
            return cls(data.decode("utf-16-le", "surrogatepass"), utf16=True)
        return cls(data.decode("utf-8", "surrogateescape"))

    def to_bytes(self) -> bytes:
        if self.utf16:
            return self.text.encode("utf-16-le", "surrogatepass")
        return self.text.encode("utf-8", "surrogateescape")


def with_lf(text: str) -> str:
    if "\r" not in text:  # far quicker than seeking both characters
        return text
    return text.replace("\r\n", "\n")


def as_read(text: str) -> str:
    """As the Read tool gives it."""
    return with_lf(text).removeprefix(BOM)


def as_written(text: str, earlier: Content | None) -> Content:
    """A whole new text has the line ends that it was given, and the file's encoding."""
    return Content(text, bool(earlier and earlier.utf16 and text.startswith(BOM)))


def in_form_of(text: str, earlier: Content | None) -> Content:
    """A text that was recorded with LF, given the line ends and encoding that its file had."""
    if earlier is None or "\r" not in earlier.text or "\r\n" in text:
        return as_written(text, earlier)
    crlf, ends = earlier.text.count("\r\n"), earlier.text.count("\n")
    if crlf == ends > 0:
        text = text.replace("\n", "\r\n")
    elif crlf:
        text = _with_mixed_ends(text, earlier.text, mostly_crlf=crlf > ends - crlf)
    return as_written(text, earlier)


def _with_mixed_ends(text: str, earlier: str, mostly_crlf: bool) -> str:
    """Unchanged lines keep their own ends, and new ones get the commonest."""
    old, new = earlier.split("\n"), text.split("\n")
    ended = list(new)
    if mostly_crlf:
        ended[:-1] = [f"{line}\r" for line in new[:-1]]
    matcher = difflib.SequenceMatcher(None, with_lf(earlier).split("\n")[:-1], new[:-1])
    for old_start, new_start, size in matcher.get_matching_blocks():
        ended[new_start : new_start + size] = old[old_start : old_start + size]
    return "\n".join(ended)
