"""A new session that goes on from a snapshot."""

from __future__ import annotations

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccarchive.base import projects, system, times
from ccarchive.base.errors import BadInputError
from ccarchive.base.projects import Project
from ccarchive.claude import folders, usage
from ccarchive.recovery import restore
from ccarchive.sessions import pins
from ccarchive.sessions.threads import ArchivedThread
from ccarchive.store.manifest import PRE, CompactionState
from ccarchive.store.snapshots import StoredSnapshot
from ccarchive.transcript import context, reading
from ccarchive.transcript.outline import Boundary
from ccarchive.transcript.records import Record

_COMFORTABLE = 50_000


class Point(NamedTuple):
    """Where the copy ends, and how full the context is there."""

    line: int | None
    tokens: int
    window: int
    would_compact: bool
    model: str
    earlier: Record | None  # the last message of the latest turn that leaves room to work

    @property
    def too_full(self) -> bool:
        return usage.is_full(self.tokens, self.window)


class Resumed(NamedTuple):
    session: str
    path: str
    command: str
    folder: str


def find_point(
    thread: ArchivedThread, newest: ArchivedThread, line: int | None, at: str | None
) -> Point:
    if thread.agent:
        raise BadInputError("A subagent cannot be resumed. Leave out /AGENT to resume its session.")
    transcript, manifest = thread.transcript(), thread.tip.manifest
    if at:
        line = reading.last_line_by(transcript, at)
    if line is not None and not 1 <= line <= reading.line_count(transcript):
        raise BadInputError(
            f"This snapshot has lines 1 to {reading.line_count(transcript)}, and nothing "
            f"{'by that time' if at else f'at line {line}'}. "
            f"See `ccarchive show {thread.tip.id[:10]}`."
        )
    index = sum(line is None or position.line <= line for position in transcript.boundaries)
    segment = [r for r in transcript.segment(index) if line is None or r.line <= line]
    compaction = newest.compaction(manifest["compaction"]) if manifest["event"] == PRE else None
    closing = _boundary(newest, compaction) if compaction and line is None else None
    messages = context.context(segment, (), closing)
    if not messages:
        raise BadInputError(
            "There are no messages up to that point, so there is nothing to resume."
        )
    if closing and any(r.kind == "assistant" and r.line > messages[-1].line for r in segment):
        # The user rewound. The client would resume the abandoned branch, as it comes last.
        line = max([messages[-1].line, *(r.line for r in segment if r.uuid == closing.leaf)])
    sizes = _sizes(messages, segment[0].boundary)
    peak = max([*sizes, *(c["tokens_before"] or 0 for c in newest.compactions)])
    window = usage.window_holding(peak)
    # The user may have set the client to compact long before the window is full.
    triggers = [c["tokens_before"] or 0 for c in newest.compactions if c["trigger"] == "auto"]
    threshold = min([window - _COMFORTABLE, *(0.9 * tokens for tokens in triggers)])
    turn_ends = [
        message
        for message, following, size in zip(messages, messages[1:], sizes, strict=False)
        if following.kind == "user" and size <= window - _COMFORTABLE
    ]
    steps = [
        m
        for m, size in zip(messages, sizes, strict=True)
        if m.results and size <= window - _COMFORTABLE
    ]
    earlier = max(turn_ends[-1:] + steps[-1:], key=lambda record: record.line, default=None)
    model = next((message.model for message in reversed(messages) if message.model), "")
    return Point(line, sizes[-1], window, sizes[-1] >= threshold, model, earlier)


def folder_for(snapshot: StoredSnapshot, here: Project, same_project_only: bool = False) -> str:
    """The launch folder, or what corresponds to it in the checkout that the user is in."""
    recorded = Project(**snapshot.manifest["project"])
    foreign = snapshot.branch.origin != snapshot.repository.origin
    same_project = here.is_home_of(recorded, True) or (foreign and here.name == recorded.name)
    if os.path.isdir(recorded.launch) and (here.root == recorded.root or not same_project):
        return os.path.realpath(recorded.launch)
    if same_project_only and not same_project:
        return recorded.launch
    below = re.split(r"[/\\]", recorded.launch.removeprefix(recorded.root))
    twin = os.path.join(here.root, *(part for part in below if part not in ("", "..")))
    return twin if same_project and os.path.isdir(twin) else here.launch


def resume(thread: ArchivedThread, point: Point, folder: str) -> Resumed:
    snapshot, session = thread.tip, str(uuid.uuid4())
    path = folders.transcript_path(folder, session)
    side_files = restore.side_files(snapshot)
    moves = _Moves(snapshot, os.path.splitext(path)[0])
    for name, file in side_files.items():
        target = folders.side_path(path, name)
        if not os.path.lexists(target):
            chunks = snapshot.read(file)
            restore.write(target, moves.applied(chunks) if name.endswith(".jsonl") else chunks)
    title = (
        f"{thread.title or thread.session[:8]} (restored from "
        f"{times.dated(snapshot.manifest['time'])})"
    )
    # `cwd` tells a later capture the project, should the copy be in another folder.
    record = {"type": "custom-title", "customTitle": title, "sessionId": session, "cwd": folder}
    body = moves.applied(_up_to(thread.read_with_history(), point.line))
    restore.write(path, _ending_with(body, json.dumps(record, separators=(",", ":")).encode()))
    for pin in pins.of_key(snapshot.repository, thread.session):
        pins.add(snapshot.repository, pin.text, projects.around(folder), session)
    words = ["claude", "--resume", session]
    if point.too_full:
        family = "opus" if "opus" in point.model else "sonnet"
        words += ["--model", f"{family}[1m]", "--autocompact", str(usage.LARGE_WINDOW)]
    variables = {"DISABLE_AUTO_COMPACT": "1"} if point.would_compact and not point.too_full else {}
    return Resumed(session, path, system.user_command(folder, variables, words), folder)


def _boundary(thread: ArchivedThread, compaction: CompactionState) -> Boundary | None:
    transcript = thread.transcript(compaction)
    index = transcript.index_of(compaction["uuid"])
    return None if index is None else transcript.opening(index)[0].boundary


def _sizes(messages: list[Record], opening: Boundary | None) -> list[int]:
    """Tokens in context after each message: as the API reported, plus a guess for what followed."""
    sizes, tokens = [], 0
    stale = set(opening.preserved) if opening else set()
    for message in messages:
        reported = 0 if message.uuid in stale else message.tokens
        tokens = reported or tokens + usage.estimate(message.text)
        sizes.append(tokens)
    return sizes


def _up_to(chunks: Iterable[bytes], line: int | None) -> Iterator[bytes]:
    for chunk in chunks:
        if line is not None and chunk.count(b"\n") >= line:
            yield b"\n".join(chunk.split(b"\n", line)[:line]) + b"\n"
            return
        line = None if line is None else line - chunk.count(b"\n")
        yield chunk


def _ending_with(chunks: Iterable[bytes], record: bytes) -> Iterator[bytes]:
    last = b"\n"
    for last in chunks:
        yield last
    yield (b"" if last.endswith(b"\n") else b"\n") + record + b"\n"


class _Moves:
    """Points the paths of spilled tool results at the copy's own folder."""

    def __init__(self, snapshot: StoredSnapshot, new_folder: str) -> None:
        self.new = _escaped(new_folder)
        self.old = {_escaped(os.path.splitext(snapshot.manifest["source"])[0])}
        self.wanted = any(name.startswith("tool-results/") for name in snapshot.side_files)

    def applied(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if self.wanted and b"tool-results" in chunk:
                named = (
                    rb'(?:"persistedOutputPath": ?"|output saved to: )([^"\n]{1,1000}?)(?:/'
                    rb"|\\\\)tool-results"
                )
                self.old.update(re.findall(named, chunk))
                folders_named = b"|".join(map(re.escape, sorted(self.old, key=len, reverse=True)))
                pattern = rb"(?:%s)(?:/|\\\\)tool-results(?:/|\\\\)" % folders_named
                new = self.new + _escaped(f"{os.sep}tool-results{os.sep}")
                chunk = re.sub(pattern, new.replace(b"\\", b"\\\\"), chunk)
            yield chunk


def _escaped(path: str) -> bytes:
    return json.dumps(path, ensure_ascii=False)[1:-1].encode(errors="backslashreplace")
