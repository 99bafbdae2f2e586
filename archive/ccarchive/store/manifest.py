"""The JSON that a snapshot's commit holds."""

from __future__ import annotations

from typing import Any, NamedTuple, NotRequired, TypedDict

MAIN = "transcript"
PRE, POST = "pre-compact", "post-compact"


class FileState(TypedDict):
    bytes: int
    lines: int
    sha256: str
    generation: int  # goes up when old bytes change; within one, the file only grows
    settled: int  # the bytes before this offset need not be scanned again
    boundaries: list[Any]  # [uuid, offset, line] each
    stat: str | None
    erased: NotRequired[bool]  # an erased text is masked in it


class CompactionState(TypedDict):
    file: str
    number: int
    uuid: str
    time: str
    trigger: str
    tokens_before: int | None
    tokens_after: int | None
    generation: int
    paired: bool


class ProjectState(TypedDict):
    root: str
    remote: str
    launch: str


class Manifest(TypedDict):
    format: int
    session: str
    event: str
    time: str
    captured: int
    trigger: str | None
    compaction: int | None
    file: str  # whose compaction that is
    project: ProjectState
    title: str
    title_source: str
    active: str
    source: str
    roots: list[str]
    plans: list[str]
    transcript: FileState


class BoundaryPosition(NamedTuple):
    uuid: str
    offset: int
    line: int


def positions(state: FileState) -> list[BoundaryPosition]:
    return [
        BoundaryPosition(uuid=row[0], offset=row[1], line=row[2]) for row in state["boundaries"]
    ]


def position_row(position: BoundaryPosition) -> list[str | int]:
    return [position.uuid, position.offset, position.line]


def agent_of(file: str) -> str | None:
    """The subagent whose transcript a side file is."""
    name = file.rpartition("/")[2]
    is_agent = file.startswith("subagents/") and name.startswith("agent-")
    if is_agent and name.endswith(".jsonl"):
        return name.removeprefix("agent-").removesuffix(".jsonl")
    return None
