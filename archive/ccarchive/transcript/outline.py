"""One cheap pass over a transcript: where its compactions lie, and what it is called."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ccarchive.base import times
from ccarchive.base.text import shorten
from ccarchive.transcript import lines
from ccarchive.transcript.lines import Json, items, mapping, number, string
from ccarchive.transcript.speech import typed_words

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_TITLE_RANKS = ["prompt", "summary", "ai-title", "custom-title"]
_PLAN_PATH = rb'"(?:planFilePath|file_path|filePath)": ?"[^"]*plans(?:/|\\\\)([^"/\\]+\.md)"'
_SHORT_LINE = 2048


class Boundary(NamedTuple):
    uuid: str
    time: str | None
    trigger: str
    tokens_before: int | None
    tokens_after: int | None
    leaf: str
    preserved: list[str]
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
    return Boundary(
        uuid=string(data.get("uuid")) or f"at-{string(data.get('timestamp'))}",
        time=times.normal(string(data.get("timestamp"))),
        trigger=shorten(string(metadata.get("trigger")), 20) or "unknown",
        tokens_before=number(metadata.get("preTokens")),
        tokens_after=number(metadata.get("postTokens")),
        leaf=string(data.get("logicalParentUuid")),
        preserved=list(map(string, items(mapping(metadata.get("preservedMessages")).get("uuids")))),
        partial="messagesSummarized" in metadata,
    )


class Outline:
    """Fed line by line; tells its caller where a snapshot must be cut."""

    def __init__(self, subagent: bool, title: tuple[str, str] = ("prompt", "")) -> None:
        self.subagent = subagent
        self.title_source, self.title = title
        self.seen: set[str] = set()
        self.plans: set[str] = set()
        self.open: Boundary | None = None
        self.summarised = False
        self._last_timed = b""

    def feed(self, line: bytes) -> tuple[Boundary | None, list[Boundary]]:
        """The compaction that ended just before this line, and those that begin on it."""
        if b'"timestamp"' in line:
            self._last_timed = line
        if b"plans" in line:
            self.plans.update(m.decode(errors="replace") for m in re.findall(_PLAN_PATH, line))
        titled = len(line) < _SHORT_LINE and (b'-title"' in line or b'"summary"' in line)
        untitled = not (self.title or self.subagent) and b'"user"' in line
        if not (self.open or titled or untitled or b'"compact_boundary"' in line):
            return None, []
        ended = None
        begun: list[Boundary] = []
        for data in lines.parse(line)[0]:
            self._read_title(data)
            boundary = self._new_boundary(data)
            if self.open and (boundary or self._goes_on(self.open, data)):
                ended, self.open = None if begun else self.open, None
            if boundary:
                begun.append(boundary)
                self.open, self.summarised = boundary, False
            elif self.open and data.get("isCompactSummary"):
                self.summarised = True
        return ended, begun

    def finish(self) -> Boundary | None:
        """The compaction that the file ends with, if its summary has been written."""
        return self.open if self.summarised else None

    @property
    def last_time(self) -> str | None:
        found = re.findall(rb'"timestamp": ?"([^"]{10,40})"', self._last_timed)
        return times.normal(found[-1].decode(errors="replace")) if found else None

    @property
    def plan_names(self) -> set[str]:
        """Plans named outright, and the one that older clients name only by the session's slug."""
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
        return self.summarised and any(word[0] != "/" for _, word in typed_words(data))

    def _read_title(self, data: Json) -> None:
        source = string(data.get("type"))
        if source in _TITLES:
            title = string(data.get(_TITLES[source]))
            if title and _TITLE_RANKS.index(source) >= _TITLE_RANKS.index(self.title_source):
                self.title_source, self.title = source, _title(title)
        elif not self.title and (words := typed_words(data)):
            self.title = _title(words[0][1])


def _title(text: str) -> str:
    """Cut between words: half a secret is one that no detector would mask."""
    title = shorten(text, 120)
    return re.sub(r"(?a)[\w+=-]+…$", "…", title) if title.endswith("…") else title


def find_boundaries(
    readline: Callable[[int], bytes], outline: Outline
) -> Iterator[tuple[Position, Boundary]]:
    offset, line = 0, 1
    for piece, whole in lines.pieces(readline, lines.MAX_LINE_BYTES):
        for boundary in outline.feed(piece)[1] if whole else []:
            yield Position(boundary.uuid, offset, line), boundary
        offset, line = offset + len(piece), line + piece.endswith(b"\n")
