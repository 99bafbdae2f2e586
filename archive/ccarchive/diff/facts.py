"""The working facts in a stretch of messages: files, commands, URLs, plans and tasks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccarchive.transcript.lines import items, mapping, string
from ccarchive.transcript.records import Call, Record, Result

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_URL = r"https?://[^\s<>\"'`)\]\u3000-\u303f\uff00-\uffef]{4,500}"
_QUOTED = r"""'[^'\n]*'|"[^"\n]*["]"""
_TEST_RUNNER = (
    r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+|(?:uvx?|poetry|pdm|hatch|pipenv) (?:run )?|npx |bunx |time "
    r"|timeout \S+ |bundle exec |\S*python[\d.]* -m )*(?:\S*/)?"
    r"(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|prove"
    r"|(?:go|cargo|mix|dotnet|swift|deno|bun|mvnw?|gradlew?|make|just|rake|rails|flutter|zig|npm|yarn"
    r"|pnpm|mise|playwright|node) (?:run |nextest |--)?(?:test|check\b)\S*"
    r"|\w*[-_]?tests?\.(?:sh|py))(?![\w.-])"
)


class Fact(NamedTuple):
    text: str
    line: int


class Command(NamedTuple):
    text: str
    line: int
    time: str | None
    exit_code: int


class TaskEvent(NamedTuple):
    id: str  # empty: the whole list was replaced
    subject: str
    status: str
    line: int


class Work(NamedTuple):
    """What a handoff needs of each stretch."""

    edited: list[Fact]
    tests: list[Command]
    tasks: list[TaskEvent]


class Facts(NamedTuple):
    read: list[Fact]
    edited: list[Fact]
    commands: list[Command]
    urls: list[Fact]
    plans: list[Fact]
    open_tasks: list[Fact]

    @property
    def failed(self) -> list[Command]:
        return [command for command in self.commands if command.exit_code]


def facts_in(
    removed: Sequence[Record], context: Sequence[Record], tasks: Iterable[TaskEvent]
) -> Facts:
    gone = set(removed)
    done = [(record, call, result) for record, call, result in exchanges(context) if record in gone]
    urls = [Fact(string(call.input.get("url")), record.line) for record, call, _ in done]
    for record in removed:
        for url in re.findall(_URL, _talk(record)):
            urls.append(Fact(url.rstrip(".,;:*"), record.line))
    kept_lines = {record.line for record in context if record not in gone}
    return Facts(
        read=_paths(done, ("Read",)),
        edited=_paths(done, _EDITORS),
        commands=_commands(done),
        urls=_distinct(urls),
        plans=[Fact(record.plan, record.line) for record in removed if record.plan],
        open_tasks=[task for task in open_tasks(tasks) if task.line not in kept_lines],
    )


def work_in(messages: Sequence[Record]) -> Work:
    done = list(exchanges(messages))
    tests = [command for command in _commands(done) if _runs_tests(command.text[:2000])]
    tasks = [event for exchange in done for event in _task_events(*exchange)]
    return Work(_paths(done, _EDITORS), tests, tasks)


def _runs_tests(command: str) -> bool:
    """A runner's name in quotes is only text, as in grep -E "jest|vitest"."""
    return bool(re.search(_TEST_RUNNER, re.sub(_QUOTED, "''", command)))


def open_tasks(events: Iterable[TaskEvent]) -> list[Fact]:
    """Those in progress first."""
    tasks: dict[str, TaskEvent] = {}
    for event in events:
        if not event.id:
            tasks = {key: task for key, task in tasks.items() if not key.startswith("todo")}
        elif old := tasks.get(event.id):
            tasks[event.id] = old._replace(
                subject=event.subject or old.subject, status=event.status or old.status
            )
        else:
            tasks[event.id] = event
    unfinished = [t for t in tasks.values() if t.subject and t.status in ("pending", "in_progress")]
    return [
        Fact(t.subject, t.line) for t in sorted(unfinished, key=lambda t: t.status == "pending")
    ]


Exchange = tuple[Record, Call, Result]


def exchanges(messages: Sequence[Record]) -> Iterator[Exchange]:
    """Each tool call that was answered, with the record of the answer."""
    calls = {call.id: call for record in messages for call in record.calls}
    for record in messages:
        yield from ((record, calls[r.call], r) for r in record.results if r.call in calls)


def _talk(record: Record) -> str:
    if record.kind == "assistant":
        return record.text
    return " ".join([*(words.text for words in record.said), record.plan])


def _paths(done: list[Exchange], tools: tuple[str, ...]) -> list[Fact]:
    return _distinct(
        Fact(string(call.input.get("file_path") or call.input.get("notebook_path")), record.line)
        for record, call, result in done
        if call.tool in tools and not result.failed
    )


def _commands(done: list[Exchange]) -> list[Command]:
    found = []
    for record, call, result in done:
        if call.tool not in _SHELLS:
            continue
        code = _exit_code(call, result)
        if code is not None:
            found.append(Command(string(call.input.get("command")), record.line, record.time, code))
    return found


def _exit_code(call: Call, result: Result) -> int | None:
    """A refused, interrupted or background command has none."""
    if call.input.get("run_in_background") or result.details.get("backgroundTaskId"):
        return None
    if result.details.get("interrupted"):
        return None
    if not result.failed:
        return 0
    if code := re.match(r"(?:Error: )?Exit code (-?\d{1,10})", result.text):
        return int(code[1])
    return None


def _task_events(record: Record, call: Call, result: Result) -> Iterator[TaskEvent]:
    if result.failed:
        return
    subject, status = string(call.input.get("subject")), string(call.input.get("status"))
    if call.tool == "TaskCreate":
        created = mapping(result.details.get("task")).get("id")
        numbered = re.search(r"#(\d+)", result.text)
        if numbered and not created:
            created = numbered[1]
        yield TaskEvent(str(created or call.id), subject, "pending", record.line)
    elif call.tool == "TaskUpdate":
        yield TaskEvent(str(call.input.get("taskId")), subject, status, record.line)
    elif call.tool == "TodoWrite":
        yield TaskEvent("", "", "", record.line)
        for index, todo in enumerate(map(mapping, items(call.input.get("todos")))):
            yield TaskEvent(
                f"todo{index}", string(todo.get("content")), string(todo.get("status")), record.line
            )


def _distinct(facts: Iterable[Fact]) -> list[Fact]:
    return list({fact.text: fact for fact in facts if fact.text}.values())
