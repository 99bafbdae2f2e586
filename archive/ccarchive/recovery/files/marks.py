"""Finding the lines of a transcript that tell of files, so that only those need be read again."""

from __future__ import annotations

import zlib
from collections.abc import Iterator

import msgspec

from ccarchive.base import times
from ccarchive.base.text import shorten
from ccarchive.recovery.files import events
from ccarchive.recovery.files.events import Change, Event
from ccarchive.transcript import backups, lines, speech, titles
from ccarchive.transcript.lines import Json, mapping, string
from ccarchive.transcript.segments import Segments

BACKUP, ATTACHMENT = "backup", "attachment"
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit")
_HARMLESS_TOOLS = (*_FILE_TOOLS, "Glob", "Grep", "TodoWrite", "WebFetch", "WebSearch")
_REQUEST_WIDTH = 300


class Place(msgspec.Struct, array_like=True, frozen=True):
    line: int
    start: int
    end: int
    time: str


class Mark(msgspec.Struct, array_like=True, frozen=True):
    path: str
    tool: str
    identity: str  # a call's id or a side file's name, then a check; a fork's copy has the same
    result: Place
    call: Place
    # How many calls that could have changed any file came before; -1 for a backup that
    # was taken just before a change.
    commands: int
    copied: bool = False  # its record says that it is of another session
    changes: bool = False
    stands_alone: bool = False  # a change that needs no earlier version


class Request(msgspec.Struct, array_like=True, frozen=True):
    place: Place
    text: str
    commands: int
    opens_turn: bool


class Scanned(msgspec.Struct, array_like=True):
    """Of one transcript."""

    generation: int = 0
    tree: str = ""
    marks: list[Mark] = []
    requests: list[Request] = []


def scan(transcript: Segments, session: str, earlier: Scanned) -> tuple[list[Mark], list[Request]]:
    """Goes on from the last turn of `earlier`, which is of the same file when it was shorter."""
    scanner = _Scanner(session)
    line, offset = 1, 0
    turns = [request for request in earlier.requests if request.opens_turn]
    if turns:
        line, offset = turns[-1].place.line, turns[-1].place.start
        scanner.commands = turns[-1].commands
        scanner.marks = [mark for mark in earlier.marks if mark.result.start < offset]
        scanner.requests = [r for r in earlier.requests if r.place.start < offset]
        scanner.seen = {(mark.path, mark.identity, mark.result.time) for mark in scanner.marks}
    for raw, start, end in _lines_from(transcript, offset):
        if raw is not None and _may_matter(raw):
            for data in lines.parse(raw)[0]:
                time = times.normal(string(data.get("timestamp"))) or ""
                scanner.read(data, Place(line, start, end, time))
        line += 1
    return scanner.marks, scanner.requests


def call_blocks(data: Json) -> Iterator[Json]:
    """Each with the folder in which it was made."""
    for block in lines.blocks(data):
        if block.get("type") == "tool_use":
            yield block | {"cwd": data.get("cwd")}


def id_in(mark: Mark) -> str:
    return mark.identity.rpartition(" ")[0]


def _identity(name: str, substance: str) -> str:
    """Published transcripts have masked ids, so that the id alone does not do."""
    return f"{name} {zlib.crc32(substance.encode()):x}"


class _Scanner:
    def __init__(self, session: str) -> None:
        self._session = session
        self.marks: list[Mark] = []
        self.requests: list[Request] = []
        self.seen: set[tuple[str, str, str]] = set()
        self.commands = 0
        self._backups: set[backups.Backup] = set()
        self._early: dict[str, tuple[Json, Json, Place]] = {}  # results that await their calls
        self._calls: dict[str, tuple[Json, Place]] = {}

    def read(self, data: Json, place: Place) -> None:
        role = data.get("type")
        if role == "assistant":
            self._read_calls(data, place)
        elif role == "user":
            self._read_results(data, place)
            self._read_request(data, place)
        elif role == "attachment":
            for event in events.of_attachment(mapping(data.get("attachment"))):
                self._add(event, data, {"name": ATTACHMENT}, place, place)
            self._read_request(data, place)
        else:
            self._read_backups(data, place)

    def _read_calls(self, data: Json, place: Place) -> None:
        for call in call_blocks(data):
            call_id = string(call.get("id"))
            if call.get("name") not in _HARMLESS_TOOLS:
                self.commands += 1
            if call_id not in self._early:
                self._calls[call_id] = (call, place)
                continue
            result, record, result_place = self._early.pop(call_id)
            if not events.tool_of({}, record):  # or else it was read without its call
                self._read_exchange(call, place, result, record, result_place)

    def _read_results(self, data: Json, place: Place) -> None:
        for result in lines.blocks(data):
            if result.get("type") != "tool_result":
                continue
            call_id = string(result.get("tool_use_id"))
            if call_id not in self._calls:
                self._early[call_id] = (result, data, place)
            call, call_place = self._calls.pop(call_id, ({"id": call_id}, place))
            self._read_exchange(call, call_place, result, data, place)

    def _read_exchange(
        self, call: Json, call_place: Place, result: Json, record: Json, place: Place
    ) -> None:
        for event in events.of_call(call, result, record):
            self._add(event, record, call, place, call_place)

    def _add(self, event: Event, data: Json, call: Json, result: Place, made: Place) -> None:
        changes = stands_alone = False
        if isinstance(event, Change):
            changes, substance = True, repr((event.after, event.replacements))
            stands_alone = event.after is not None or event.before is not None or event.created
        else:
            substance = "\n".join(event.lines.values())
        tool, identity = events.tool_of(call, data), _identity(string(call.get("id")), substance)
        copied = "forkedFrom" in data or data.get("sessionId") != self._session
        self._keep(
            Mark(
                event.path,
                tool,
                identity,
                result,
                made,
                self.commands,
                copied,
                changes,
                stands_alone,
            )
        )

    def _read_backups(self, data: Json, place: Place) -> None:
        for backup in backups.named_in(data):
            if not backup.side_file or backup in self._backups:
                continue
            self._backups.add(backup)
            taken = Place(place.line, place.start, place.end, times.normal(backup.time) or "")
            identity, commands = _identity(backup.side_file, backup.time), self.commands
            if backup.is_first:
                commands = -1
            self._keep(Mark(backup.path, BACKUP, identity, taken, taken, commands))

    def _keep(self, mark: Mark) -> None:
        """Old records may be appended again, and every row of backups lists the earlier ones."""
        key = (mark.path, mark.identity, mark.result.time)
        if key not in self.seen:
            self.seen.add(key)
            self.marks.append(mark)

    def _read_request(self, data: Json, place: Place) -> None:
        said = [words for words in speech.said(data) if words.route != "answer"]
        text = " ".join(words.text for words in said) or titles.heading(speech.approved_plan(data))
        if text:
            opens_turn = [words.route for words in said] == ["prompt"] and not self._calls
            request = Request(place, shorten(text, _REQUEST_WIDTH), self.commands, opens_turn)
            self.requests.append(request)


def _may_matter(raw: bytes) -> bool:
    if raw.startswith(b'{"type":"api-request') and not lines.may_be_several(raw):
        return False
    marks = (b'"tool_use', b'"user"', b'"filename"', b'"queued_command"', backups.ROW_MARK)
    return any(mark in raw for mark in marks)


def _lines_from(transcript: Segments, offset: int) -> Iterator[tuple[bytes | None, int, int]]:
    """Each line with its start and end; None for one that is too long to analyse."""
    start = offset
    carried: list[bytes] = []
    for chunk in transcript.read(offset, transcript.size):
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            offset += len(piece) + 1
            if offset - start <= lines.MAX_LINE_BYTES:
                yield b"".join([*carried, piece]), start, offset
            else:
                yield None, start, offset
            start, carried = offset, []
        offset += len(rest)
        if offset - start <= lines.MAX_LINE_BYTES:
            carried.append(rest)
    if start < offset <= start + lines.MAX_LINE_BYTES:
        yield b"".join(carried), start, offset
