"""Reading a handoff, as built or as written by hand, and naming the field that is wrong."""

from __future__ import annotations

import json
import re
from datetime import datetime

from ccarchive.base import system
from ccarchive.base.text import encodable
from ccarchive.memory.handoff.form import VERSION, File, Handoff, Item, Test
from ccarchive.transcript.lines import Json

MAX_BYTES = 8 * 1024 * 1024
_PLAIN_JSON = "It takes no comments, trailing commas or ``` fences"


class InvalidHandoffError(ValueError):
    def __init__(self, field: str, complaint: str) -> None:
        super().__init__(f"{field} {complaint}")
        self.field = field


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


def parse(value: object) -> Handoff:
    if not isinstance(value, dict):
        raise InvalidHandoffError("JSON", "must be an object")
    required = ["version", "goal", "file", "pendingDecisions", "nextAction", "testEvidence"]
    if "files" in value:
        required.remove("file")
    for name in required:
        if name not in value:
            raise InvalidHandoffError(name, "is missing")
    if type(value["version"]) is not int or value["version"] != VERSION:
        raise InvalidHandoffError("version", f"must be the number {VERSION}")
    if isinstance(value["goal"], str) and not value["goal"].strip():
        raise InvalidHandoffError("goal", "is blank; say what the work is for, or write null")
    files = _listed(value, "files")
    if "file" in value:
        files.insert(0, ("file", value["file"]))
    return Handoff(
        session=_any_text(value.get("session", ""), "session"),
        created=str(value.get("createdAt", "")),
        branch=_any_text(value.get("branch") or "", "branch"),
        goal=_optional(value, "goal"),
        first_request=_optional(value, "firstRequest"),
        latest_request=_optional(value, "latestRequest"),
        next_action=_optional(value, "nextAction"),
        conclusions=_items(value, "conclusions"),
        findings=_items(value, "findings"),
        summary=_optional(value, "summary"),
        plan=_optional(value, "approvedPlan"),
        pins=[item.text for item in _items(value, "pins")],
        decisions=_items(value, "decisions"),
        pending=_items(value, "pendingDecisions"),
        tasks=_items(value, "openTasks"),
        files=[_file(field, file) for field, file in files],
        tests=[_test(field, test) for field, test in _listed(value, "testEvidence")],
    )


def _number(text: str) -> float:
    """To JSON, 1.0 is the same number as 1."""
    number = float(text)
    if number.is_integer():
        return int(number)
    return number


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    found: Json = {}
    for name, value in pairs:
        if name in found and found[name] != value:
            raise InvalidHandoffError(encodable(name), "is given twice, with different values")
        found[name] = value
    return found


def _listed(parent: Json, name: str) -> list[tuple[str, object]]:
    value = parent.get(name, [])
    if not isinstance(value, list):
        raise InvalidHandoffError(name, "must be a list")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def _items(parent: Json, name: str) -> list[Item]:
    return [_item(field, value) for field, value in _listed(parent, name)]


def _optional(parent: Json, name: str) -> Item | None:
    if parent.get(name) in (None, ""):
        return None
    return _item(name, parent[name])


def _any_text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise InvalidHandoffError(field, "must be text")
    return encodable(value)


def _text(value: object, field: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidHandoffError(field, "must be text, and not blank")
    return encodable(value)


def _object(value: object, field: str) -> Json:
    if not isinstance(value, dict):
        raise InvalidHandoffError(field, "must be an object")
    return value


def _line(value: Json, field: str) -> int | None:
    line = value.get("line")
    if line is not None and (type(line) is not int or not 0 < line < 10**12):
        raise InvalidHandoffError(f"{field}.line", "must be a line number")
    return line


def _item(field: str, value: object) -> Item:
    if not isinstance(value, dict):
        return Item(_text(value, field))
    return Item(
        text=_text(value.get("text"), f"{field}.text"),
        line=_line(value, field),
        asked=_any_text(value.get("asked", ""), f"{field}.asked"),
        session=_any_text(value.get("session", ""), f"{field}.session"),
        by=_any_text(value.get("by", ""), f"{field}.by"),
    )


def _file(field: str, value: object) -> File:
    file = _object(value, field)
    path, sha256 = _text(file.get("path"), f"{field}.path"), file.get("sha256")
    if not isinstance(sha256, str) or not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InvalidHandoffError(f"{field}.sha256", "must be 64 lower-case hex digits")
    return File(path, sha256, field=f"{field}.path")


def _test(field: str, value: object) -> Test:
    test = _object(value, field)
    command = _text(test.get("command"), f"{field}.command")
    if type(test.get("exitCode")) is not int or abs(test["exitCode"]) > 2**32:
        raise InvalidHandoffError(f"{field}.exitCode", "must be a whole number")
    try:
        datetime.fromisoformat(test["checkedAt"])
    except (KeyError, TypeError, ValueError):
        raise InvalidHandoffError(
            f"{field}.checkedAt", "must be an ISO time, like 2027-01-31T14:05:00Z"
        ) from None
    return Test(command, test["exitCode"], test["checkedAt"], _line(test, field))
