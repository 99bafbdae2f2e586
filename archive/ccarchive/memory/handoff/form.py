"""Reading a handoff, as built or as written by hand, and naming the field that is wrong."""

from __future__ import annotations

import json
import re
from datetime import datetime
from typing import Any, NamedTuple

from ccarchive.base import system
from ccarchive.base.text import encodable

MAX_BYTES = 8 * 1024 * 1024
_PLAIN_JSON = "It takes no comments, trailing commas or ``` fences"


class InvalidHandoffError(ValueError):
    def __init__(self, field: str, complaint: str) -> None:
        super().__init__(f"{field} {complaint}")
        self.field = field


class Item(NamedTuple):
    text: str
    line: int | None = None
    asked: str = ""


class File(NamedTuple):
    field: str
    path: str
    sha256: str


class Test(NamedTuple):
    command: str
    exit_code: int
    time: str
    line: int | None


class Handoff(NamedTuple):
    session: str
    goal: list[Item]
    latest_request: list[Item]
    plan: list[Item]
    pins: list[Item]
    decisions: list[Item]
    pending: list[Item]
    tasks: list[Item]
    next_action: list[Item]
    files: list[File]
    tests: list[Test]


def load(path: str) -> Handoff:
    with system.open_regular(path) as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InvalidHandoffError("file", "is larger than 8 MiB")
    if not content.strip():
        raise InvalidHandoffError("file", "is empty")
    try:
        value = json.loads(content, object_pairs_hook=_without_repeats, parse_float=_number)
    except InvalidHandoffError:
        raise
    except (ValueError, RecursionError) as error:
        raise InvalidHandoffError("JSON", f"cannot be read: {error}. {_PLAIN_JSON}") from None
    return parse(value)


def parse(value: Any) -> Handoff:
    if not isinstance(value, dict):
        raise InvalidHandoffError("JSON", "must be an object")
    for name in (
        "version",
        "goal",
        "files" if "files" in value else "file",
        "pendingDecisions",
        "nextAction",
        "testEvidence",
    ):
        if name not in value:
            raise InvalidHandoffError(name, "is missing")
    if type(value["version"]) is not int or value["version"] != 1:
        raise InvalidHandoffError("version", "must be the number 1")
    if isinstance(value["goal"], str) and not value["goal"].strip():
        raise InvalidHandoffError("goal", "is blank; say what the work is for, or write null")
    files = [("file", value["file"])] if "file" in value else []
    return Handoff(
        session=_text(value.get("session", ""), "session", blank=True),
        goal=_optional(value, "goal"),
        latest_request=_optional(value, "latestRequest"),
        plan=_optional(value, "approvedPlan"),
        pins=[_item(*pair) for pair in _listed(value, "pins")],
        decisions=[_item(*pair) for pair in _listed(value, "decisions")],
        pending=[_item(*pair) for pair in _listed(value, "pendingDecisions")],
        tasks=[_item(*pair) for pair in _listed(value, "openTasks")],
        next_action=_optional(value, "nextAction"),
        files=[_file(*pair) for pair in files + _listed(value, "files")],
        tests=[_test(*pair) for pair in _listed(value, "testEvidence")],
    )


def _number(text: str) -> float:
    """To JSON, 1.0 is the same number as 1."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found and found[name] != value:
            raise InvalidHandoffError(encodable(name), "is given twice, with different values")
        found[name] = value
    return found


def _listed(parent: dict[str, Any], name: str) -> list[tuple[str, Any]]:
    value = parent.get(name, [])
    if not isinstance(value, list):
        raise InvalidHandoffError(name, "must be a list")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def _optional(parent: dict[str, Any], name: str) -> list[Item]:
    return [] if parent.get(name) in (None, "") else [_item(name, parent[name])]


def _text(value: Any, field: str, blank: bool = False) -> str:
    if not isinstance(value, str) or not (blank or value.strip()):
        raise InvalidHandoffError(field, "must be text" if blank else "must be text, and not blank")
    return encodable(value)


def _object(value: Any, field: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidHandoffError(field, "must be an object")
    return value


def _line(value: dict[str, Any], field: str) -> int | None:
    line = value.get("line")
    if line is not None and (type(line) is not int or not 0 < line < 10**12):
        raise InvalidHandoffError(f"{field}.line", "must be a line number")
    return line


def _item(field: str, value: Any) -> Item:
    if not isinstance(value, dict):
        return Item(_text(value, field))
    asked = _text(value.get("asked", ""), f"{field}.asked", blank=True)
    return Item(_text(value.get("text"), f"{field}.text"), _line(value, field), asked)


def _file(field: str, value: Any) -> File:
    path = _text(_object(value, field).get("path"), f"{field}.path")
    if not isinstance(value.get("sha256"), str) or not re.fullmatch(
        "[0-9a-f]{64}", value["sha256"]
    ):
        raise InvalidHandoffError(f"{field}.sha256", "must be 64 lower-case hex digits")
    return File(f"{field}.path", path, value["sha256"])


def _test(field: str, value: Any) -> Test:
    command = _text(_object(value, field).get("command"), f"{field}.command")
    if type(value.get("exitCode")) is not int or abs(value["exitCode"]) > 2**32:
        raise InvalidHandoffError(f"{field}.exitCode", "must be a whole number")
    try:
        datetime.fromisoformat(value.get("checkedAt"))
    except (TypeError, ValueError):
        raise InvalidHandoffError(
            f"{field}.checkedAt", "must be an ISO time, like 2027-01-31T14:05:00Z"
        ) from None
    return Test(command, value["exitCode"], value["checkedAt"], _line(value, field))
