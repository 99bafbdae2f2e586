"""One cheap pass over a transcript: where its compactions lie, and what it is called."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import shorten
from ccarchive.transcript import lines, speech
from ccarchive.transcript.lines import Json, items, mapping, number, string
from ccarchive.transcript.titles import Title

TIMESTAMP = rb'"timestamp": ?"([^"]{10,40})"'
_PLAN_PATH = rb'"(?:planFilePath|file_path|filePath)": ?"[^"]*plans(?:/|\\\\)([^"/\\]+\.md)"'
_TEAM = rb'"teamName": ?"([\w-]{1,100})"'
_HEAD = 400  # the fields that every record has lie within this many bytes of its start


class Boundary(NamedTuple):
    uuid: str
    time: str | None
    trigger: str
    tokens_before: int | None
    tokens_after: int | None
    leaf: str
    preserved: tuple[str, ...]
    partial: bool


class Position(NamedTuple):
    """Where a boundary's line starts."""

    uuid: str
    offset: int
    line: int


def boundary_of(data: Json) -> Boundary | None:
    if data.get("subtype") != "compact_boundary" or data.get("type") != "system":
        return None
    metadata = mapping(data.get("compactMetadata"))
    preserved = items(mapping(metadata.get("preservedMessages")).get("uuids"))
    return Boundary(
        uuid=string(data.get("uuid")) or f"at-{string(data.get('timestamp'))}",
        time=times.normal(string(data.get("timestamp"))),
        trigger=shorten(string(metadata.get("trigger")), 20) or "unknown",
        tokens_before=number(metadata.get("preTokens")),
        tokens_after=number(metadata.get("postTokens")),
        leaf=string(data.get("logicalParentUuid")),
        preserved=tuple(map(string, preserved)),
        partial="messagesSummarized" in metadata,
    )


class Outline:
    """Fed line by line; tells its caller where a snapshot must be cut."""

    def __init__(self, subagent: bool, title: tuple[str, str] = ("prompt", "")) -> None:
        self.subagent = subagent
        self._title = Title(*title, from_prompts=not subagent)
        self.seen: set[str] = set()
        self.plans: set[str] = set()
        self.open: Boundary | None = None
        self.summarised = False
        self._last_timed = b""

    def feed(self, line: bytes) -> tuple[Boundary | None, list[Boundary]]:
        """The compaction that ended just before this line, and those that begin on it."""
        if line.rfind(b'"timestamp"') >= 0:  # it stands near the end
            self._last_timed = line
        if line.find(b'"teamName"', 0, _HEAD) >= 0:
            self.plans.update(f"{team.decode()}/" for team in re.findall(_TEAM, line[: _HEAD * 2]))
        if b"plans" in line:
            self.plans.update(m.decode(errors="replace") for m in re.findall(_PLAN_PATH, line))
        if not (self._title.wants(line) or self.open or b'"compact_boundary"' in line):
            return None, []
        ended = None
        begun: list[Boundary] = []
        for data in lines.parse(line)[0]:
            self._title.read(data)
            boundary = self._new_boundary(data)
            if self.open and (boundary or self._goes_on(self.open, data)):
                if not begun:  # one that begins and ends on this line leaves no place to cut
                    ended = self.open
                self.open = None
            if boundary:
                begun.append(boundary)
                self.open, self.summarised = boundary, False
            elif self.open and data.get("isCompactSummary"):
                self.summarised = True
        return ended, begun

    def finish(self) -> Boundary | None:
        """The compaction that the file ends with, if its summary has been written."""
        if self.summarised:
            return self.open
        return None

    @property
    def title(self) -> str:
        return self._title.text

    @property
    def title_source(self) -> str:
        return self._title.source

    @property
    def last_time(self) -> str | None:
        found = re.findall(TIMESTAMP, self._last_timed)
        if not found:
            return None
        return times.normal(found[-1].decode(errors="replace"))

    @property
    def plan_names(self) -> set[str]:
        """Plans named outright or, in older versions, by the session's slug; a team's task list."""
        slugs = re.findall(rb'"slug": ?"([\w-]{1,100})"', self._last_timed)
        return self.plans | {f"{slug.decode()}.md" for slug in slugs[-1:]}

    def _new_boundary(self, data: Json) -> Boundary | None:
        boundary = boundary_of(data)
        foreign = data.get("isSidechain") and not self.subagent
        if not boundary or foreign or boundary.uuid in self.seen:
            return None
        self.seen.add(boundary.uuid)
        return boundary

    def _goes_on(self, boundary: Boundary, data: Json) -> bool:
        if data.get("uuid") in boundary.preserved:
            return False
        if data.get("type") == "assistant":
            return True
        return self.summarised and any(not w.text.startswith("/") for w in speech.said(data))


def find_boundaries(
    readline: Callable[[int], bytes], outline: Outline
) -> Iterator[tuple[Position, Boundary]]:
    offset, line = 0, 1
    for piece, whole in lines.pieces(readline, lines.MAX_LINE_BYTES):
        if whole:
            _, begun = outline.feed(piece)
            for boundary in begun:
                yield Position(boundary.uuid, offset, line), boundary
        offset += len(piece)
        if piece.endswith(b"\n"):
            line += 1
