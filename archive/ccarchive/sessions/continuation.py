"""Whether a transcript that was replaced on disk goes on from its archived bytes.

Claude Code can cut a file at a compaction, and it writes on into a file that was deleted under it.
The new file then opens in the middle of the conversation, and is read joined to the old one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ccarchive.transcript import lines
from ccarchive.transcript.segments import Segments


class Seam(NamedTuple):
    """The new file follows `earlier`, less its first lines, which `earlier` has too."""

    earlier: Segments
    skipped_bytes: int = 0
    skipped_lines: int = 0
    gap: bool = False  # records between the two were never archived


class Link(NamedTuple):
    uuid: str
    parent: str


def first_link(file: Segments) -> Link:
    for _, link in _links(file):
        if link.uuid:
            return link
    return Link("", "")


def seam_between(earlier: Segments, later: Segments) -> Seam | None:
    """None if `later` is another conversation."""
    first = first_link(later)
    if not first.uuid:
        return Seam(earlier)
    known = _uuids_back_to(earlier, first)
    if first.uuid not in known:
        if not first.parent:
            return None
        return Seam(earlier, gap=first.parent not in known)
    seam, offset = Seam(earlier), 0
    for number, (length, link) in enumerate(_links(later), 1):
        offset += length
        if link.uuid in known:
            seam = Seam(earlier, offset, number)
        elif link.uuid:
            break
    return seam


def joined(seam: Seam, later: Segments) -> Segments:
    earlier = seam.earlier
    start, line = earlier.starts[-1]
    last_part = b"".join(earlier.read(start, earlier.size))
    line_end = b""
    if not last_part.endswith(b"\n"):
        line_end = b"\n"
    joint = earlier.size + len(line_end)
    joint_line = line + (last_part + line_end).count(b"\n")
    shift, line_shift = joint - seam.skipped_bytes, joint_line - 1 - seam.skipped_lines

    def read(start: int, end: int) -> Iterator[bytes]:
        if start < earlier.size:
            yield from earlier.read(start, min(end, earlier.size))
        if start <= earlier.size < end:
            yield line_end
        if end > joint:
            yield from later.read(max(start, joint) - shift, end - shift)

    known = {position.uuid for position in earlier.boundaries}
    boundaries = list(earlier.boundaries)
    for position in later.boundaries:
        if position.offset >= seam.skipped_bytes and position.uuid not in known:
            offset, line = position.offset + shift, position.line + line_shift
            boundaries.append(position._replace(offset=offset, line=line))
    starts = list(earlier.starts)
    if later.size > seam.skipped_bytes:
        starts.append((joint, joint_line))
    for offset, line in later.starts:
        if offset > seam.skipped_bytes:
            starts.append((offset + shift, line + line_shift))
    return Segments(read, max(later.size + shift, joint), boundaries, later.subagent, starts)


def _links(file: Segments) -> Iterator[tuple[int, Link]]:
    """Each line's length, with the record on it and the record that it follows."""
    for raw in lines.split(file.read(0, file.size)):
        if raw is None:
            return
        link = Link("", "")
        for data in lines.parse(raw)[0][:1]:
            parent = data.get("parentUuid") or data.get("logicalParentUuid")
            link = Link(lines.string(data.get("uuid")), lines.string(parent))
        yield len(raw) + 1, link


def _uuids_back_to(file: Segments, link: Link) -> set[str]:
    """Those from the end of the file back to the link's, or else all of them."""
    found: set[str] = set()
    offsets = [offset for offset, _ in file.starts]
    for start, end in reversed(list(pairwise([*offsets, file.size]))):
        part = b"".join(file.read(start, end))
        found.update(uuid.decode() for uuid in re.findall(rb'"uuid": ?"([\w-]{1,100})"', part))
        if link.uuid in found or link.parent in found:
            break
    return found
