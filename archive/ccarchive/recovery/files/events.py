"""What a tool call, or an attachment, tells of a file."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ccarchive.recovery.files import heredocs
from ccarchive.recovery.files.forms import with_lf
from ccarchive.recovery.files.patches import Hunk, Replacement
from ccarchive.recovery.files.places import absolute
from ccarchive.recovery.files.sightings import Sighting
from ccarchive.transcript import content
from ccarchive.transcript.lines import Json, items, mapping, number, string

_ORIGINAL_FIELDS = ("originalFile", "originalFileContents", "original_file")
_TELLING_FIELDS = {
    "oldString": "Edit",
    "edits": "MultiEdit",
    "updated_file": "NotebookEdit",
    "file": "Read",
}
_NUMBERED_LINE = r"(?m)^ *(\d{1,9})(?:[\t→]|$)(.*)$"
_READ_LIMIT = 2000  # of the lines in one Read, and in older versions of the length of each


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None = None  # the whole file, where the call holds it
    after: str | None = None
    replacements: tuple[Replacement, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    created: bool = False


Event = Change | Sighting


def tool_of(call: Json, record: Json) -> str:
    """A result may be written before its call, or the call's line be torn."""
    if call.get("name"):
        return string(call["name"])
    outcome = mapping(record.get("toolUseResult"))
    if "structuredPatch" in outcome and "content" in outcome:
        return "Write"
    return next((tool for field, tool in _TELLING_FIELDS.items() if field in outcome), "")


def of_call(call: Json, result: Json, record: Json) -> list[Event]:
    """`call` and `result` are blocks, and `record` holds the result.

    A subagent's records lack the details of the outcome, so that the call must do.
    """
    if result.get("is_error"):
        return []
    tool, given = tool_of(call, record), mapping(call.get("input"))
    outcome, folder = mapping(record.get("toolUseResult")), string(call.get("cwd"))
    if tool == "Bash":
        return _shell(given, outcome, folder)
    named = outcome.get("filePath") or given.get("file_path") or given.get("notebook_path")
    named = named or outcome.get("notebook_path") or mapping(outcome.get("file")).get("filePath")
    if not string(named):
        return []
    path = absolute(string(named), folder)
    if tool == "Read":
        return _read(path, given, outcome, result)
    before = _first_text(outcome, *_ORIGINAL_FIELDS)
    if tool == "Write":
        after = _first_text(given | outcome, "content")
        created = outcome.get("type") == "create"
        return [Change(path, before, after, hunks=_hunks(outcome), created=created)]
    if tool == "NotebookEdit" and not outcome.get("error"):
        return [Change(path, before, _first_text(outcome, "updated_file"))]
    if tool in ("Edit", "MultiEdit"):
        replacements = _replacements(given, outcome)
        created = bool(replacements) and not replacements[0].old and not before
        return [Change(path, before, None, replacements, _hunks(outcome), created)]
    return []


def of_attachment(attachment: Json) -> list[Event]:
    """A file that the user mentioned, or one that was changed behind the model's back."""
    path = absolute(string(attachment.get("filename")), "")
    if attachment.get("type") == "file":
        return _from_details(path, mapping(attachment.get("content")))
    if attachment.get("type") == "edited_text_file":
        snippet = string(attachment.get("snippet"))
        is_cut = snippet.rstrip().endswith("truncated] ...")
        return [Sighting(path, _numbered(snippet), shows_all_changes=not is_cut)]
    return []


def _shell(given: Json, outcome: Json, folder: str) -> list[Event]:
    command = string(given.get("command"))
    if "<<" not in command or outcome.get("interrupted"):
        return []
    if given.get("run_in_background") or outcome.get("backgroundTaskId"):
        return []
    return [Change(path, after=body) for path, body in heredocs.written_by(command, folder).items()]


def _read(path: str, given: Json, outcome: Json, result: Json) -> list[Event]:
    if outcome:
        return _from_details(path, outcome)
    text = content.block_text(result)
    lines = _numbered(text)
    if not lines or path.endswith(".ipynb"):
        return []
    remarks = re.sub(_NUMBERED_LINE, "", text)
    is_cut = re.search("(?i)truncat|partial|persisted-output", remarks) or len(lines) >= _READ_LIMIT
    if is_cut or given.get("offset") or given.get("limit"):
        return [Sighting(path, lines)]
    return [Sighting(path, lines, len(lines))]


def _from_details(path: str, details: Json) -> list[Event]:
    file = mapping(details.get("file"))
    if details.get("type") != "text" or file.get("notText"):
        return []
    lines = with_lf(string(file.get("content"))).split("\n")
    if any(len(line) == _READ_LIMIT for line in lines):
        return []
    start, total = number(file.get("startLine")) or 1, number(file.get("totalLines"))
    if start == 1 and file.get("numLines") == total and not file.get("truncatedByTokenCap"):
        total = len(lines)
    elif len(lines) != file.get("numLines"):
        return []
    return [Sighting(path, dict(enumerate(lines, start)), total)]


def _numbered(text: str) -> dict[int, str]:
    return {int(place): line for place, line in re.findall(_NUMBERED_LINE, with_lf(text))}


def _replacements(given: Json, outcome: Json) -> tuple[Replacement, ...]:
    """The outcome has what was really replaced, which the user may have altered."""
    if "oldString" in outcome:
        found = [(outcome["oldString"], outcome.get("newString"), outcome.get("replaceAll"))]
    else:
        edits = map(mapping, items(outcome.get("edits") or given.get("edits")) or [given])
        found = [(e.get("old_string"), e.get("new_string"), e.get("replace_all")) for e in edits]
    return tuple(
        Replacement(with_lf(string(old)), with_lf(string(new)), everywhere in (True, "true"))
        for old, new, everywhere in found
        if isinstance(old, str)
    )


def _hunks(outcome: Json) -> tuple[Hunk, ...]:
    found = []
    for hunk in map(mapping, items(outcome.get("structuredPatch"))):
        lines = tuple(string(line).removesuffix("\r") for line in items(hunk.get("lines")))
        old_start, new_start = number(hunk.get("oldStart")), number(hunk.get("newStart"))
        found.append(Hunk(old_start or 0, new_start or 0, lines))
    return tuple(found)


def _first_text(fields: Json, *names: str) -> str | None:
    for name in names:
        if isinstance(fields.get(name), str):
            return string(fields[name])
    return None
