"""A transcript that can be read a segment at a time. Segments lie between compactions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ccarchive.transcript import lines
from ccarchive.transcript.outline import Position
from ccarchive.transcript.records import Reader, Record

ReadRange = Callable[[int, int], Iterable[bytes]]


class Segments(NamedTuple):
    read: ReadRange
    size: int
    boundaries: list[Position]
    subagent: bool
    # (offset, line) of lines from which reading is cheap.
    starts: Sequence[tuple[int, int]] = ((0, 1),)

    def index_of(self, uuid: str) -> int | None:
        return next((i for i, found in enumerate(self.boundaries) if found.uuid == uuid), None)

    def segment(self, index: int, reader: Reader | None = None) -> list[Record]:
        """The records from boundary `index - 1`, or the top, to before boundary `index`."""
        reader = reader or Reader()
        opening, end = Position("", 0, 1), self.size
        if index > 0:
            opening = self.boundaries[index - 1]
        if index < len(self.boundaries):
            end = self.boundaries[index].offset
        records = reader.read(self.read(opening.offset, end), opening.line)
        # A record glued in front of a boundary belongs to the segment before it.
        if index > 0:
            del records[: next((i for i, r in enumerate(records) if r.uuid == opening.uuid), 0)]
        if index < len(self.boundaries):
            glued = self._glued_before(self.boundaries[index])
            records += [record for record in glued if record.uuid not in reader.seen]
        return self.own(records)

    def opening(self, index: int, reader: Reader | None = None) -> list[Record]:
        """Boundary `index` and what Claude Code wrote after it, up to the first new reply."""
        position = self.boundaries[index]
        following = self.boundaries[index + 1 :]
        end = next((p.offset for p in following if p.offset > position.offset), self.size)
        records: list[Record] = []
        reader = reader or Reader()
        for line, raw in enumerate(lines.split(self.read(position.offset, end)), position.line):
            for record in self.own(reader.read([raw or b""], line)):
                if records or record.uuid == position.uuid:
                    records.append(record)
                    if record.model and record.uuid not in preserved_at_start(records):
                        return records[:-1]
        return records

    def carried(self, index: int, segment: list[Record]) -> list[Record]:
        """The earlier records that the boundary opening segment `index` preserved."""
        found: list[Record] = []
        wanted = preserved_at_start(segment) - {record.uuid for record in segment}
        while wanted and index > 0:
            index -= 1
            segment = self.segment(index)
            found[:0] = [record for record in segment if record.uuid in wanted]
            wanted = (wanted - {record.uuid for record in found}) & preserved_at_start(segment)
        return found

    def _glued_before(self, position: Position) -> list[Record]:
        raw = next(lines.split(self.read(position.offset, self.size)), None)
        records = Reader().read([raw or b""], position.line)
        return records[: next((i for i, r in enumerate(records) if r.boundary), 0)]

    def own(self, records: list[Record]) -> list[Record]:
        """Early versions wrote their subagents' records into the main file."""
        if self.subagent:
            return records
        return [record for record in records if not record.sidechain]


def preserved_at_start(segment: Sequence[Record]) -> set[str]:
    """The uuids that stayed in the context at the boundary with which `segment` begins."""
    if segment and segment[0].boundary:
        return set(segment[0].boundary.preserved)
    return set()
