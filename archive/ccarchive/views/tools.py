"""How a tool call reads: a command, an edit, a new file, a brief, or plain arguments."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ccarchive.transcript.content import flat
from ccarchive.transcript.lines import Json, items, mapping, string
from ccarchive.transcript.records import Call

_SHELLS = {"Bash": "bash", "PowerShell": "powershell"}
_MARKDOWN_ARGUMENT = {"Agent": "prompt", "Task": "prompt", "ExitPlanMode": "plan"}
_ANSWER_IN_MARKDOWN = ("Agent", "Task", "WebFetch")
_SUBJECTS = ("description", "subject", "pattern", "query", "url", "skill")
_TODO_SIGNS = {"completed": "☑", "in_progress": "▶"}
_CONTEXT_LINES = 3
_MOST_COMPARED_LINES = 2000  # difflib is quadratic


@dataclass(frozen=True)
class Edit:
    old: str
    new: str


class DiffRow(NamedTuple):
    sign: str  # "-", "+", " ", or "…" for unchanged lines that are left out
    text: str


@dataclass(frozen=True)
class Tool:
    """Every text is whole, so that a secret in it can still be found and masked."""

    name: str
    subject: str = ""
    path: str = ""
    code: str = ""
    language: str = ""  # a language's name or a file's extension
    markdown: str = ""
    edits: tuple[Edit, ...] = ()
    arguments: str = ""  # those that no other field holds

    @property
    def answers_in_markdown(self) -> bool:
        return self.name in _ANSWER_IN_MARKDOWN

    @property
    def changes_a_file(self) -> bool:
        return self.name in ("Edit", "MultiEdit", "Write", "NotebookEdit")

    @property
    def main_text(self) -> str:
        new = "\n".join(edit.new for edit in self.edits)
        return self.code or new or self.markdown or self.path or self.arguments

    @property
    def headline(self) -> str:
        """Of a path, the end: that is what tells it from its neighbours."""
        if not self.path:
            return self.subject
        parts = self.path.replace("\\", "/").split("/")
        if len(parts) <= 4:
            return self.path
        return "/".join(["…", *parts[-3:]])

    def diff_rows(self) -> list[DiffRow]:
        rows: list[DiffRow] = []
        for edit in self.edits:
            if rows:
                rows.append(DiffRow("…", ""))
            rows += _compared(edit)
        return rows


def describe(call: Call) -> Tool:
    name, rest = call.tool, dict(call.input)
    path = _take(rest, "file_path") or _take(rest, "notebook_path")
    if name in _SHELLS:
        command = _take(rest, "command")
        return Tool(name, command, code=command, language=_SHELLS[name], arguments=flat(rest))
    if name in ("Edit", "MultiEdit"):
        edits = _take_edits(rest)
        return Tool(name, path=path, edits=edits, arguments=flat(rest))
    if name == "Write":
        code, extension = _take(rest, "content"), path.rpartition(".")[2]
        return Tool(name, path=path, code=code, language=extension, arguments=flat(rest))
    if name == "TodoWrite" and isinstance(rest.get("todos"), list):
        return Tool(name, arguments="\n".join(map(_todo, rest["todos"])))
    markdown = ""
    if name in _MARKDOWN_ARGUMENT:
        markdown = _take(rest, _MARKDOWN_ARGUMENT[name])
    subject = _subject(rest) or markdown
    return Tool(name, subject, path, markdown=markdown, arguments=flat(rest))


def _compared(edit: Edit) -> Iterator[DiffRow]:
    old, new = _lines(edit.old), _lines(edit.new)
    if old == new or len(old) + len(new) > _MOST_COMPARED_LINES:
        yield from _rows("-", old)
        yield from _rows("+", new)
        return
    groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
    for index, group in enumerate(groups):
        if index:
            yield DiffRow("…", "")
        for operation, old_start, old_end, new_start, new_end in group:
            if operation == "equal":
                yield from _rows(" ", old[old_start:old_end])
            else:
                yield from _rows("-", old[old_start:old_end])
                yield from _rows("+", new[new_start:new_end])


def tally(rows: list[DiffRow]) -> str:
    signs = [row.sign for row in rows]
    return f"+{signs.count('+')} −{signs.count('-')}"


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.split("\n")


def _rows(sign: str, lines: list[str]) -> list[DiffRow]:
    return [DiffRow(sign, line.removesuffix("\r")) for line in lines]


def _take(arguments: Json, name: str) -> str:
    """Remove an argument and return it, if it is the text that it should be."""
    if not isinstance(arguments.get(name), str):
        return ""
    return string(arguments.pop(name))


def _take_edits(arguments: Json) -> tuple[Edit, ...]:
    if arguments.get("replace_all") is False:
        del arguments["replace_all"]
    if isinstance(arguments.get("edits"), list):
        pairs = [dict(mapping(pair)) for pair in items(arguments.pop("edits"))]
    else:
        pairs = [arguments]
    return tuple(Edit(_take(pair, "old_string"), _take(pair, "new_string")) for pair in pairs)


def _subject(arguments: Json) -> str:
    for name in (*_SUBJECTS, *arguments):
        if subject := string(arguments.get(name)):
            return subject
    return ""


def _todo(value: object) -> str:
    todo = mapping(value)
    sign = _TODO_SIGNS.get(string(todo.get("status")), "☐")
    return f"{sign} {string(todo.get('content'))}"
