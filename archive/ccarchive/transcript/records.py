"""A transcript's records, reduced to what the model was sent and the user said."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ccarchive.transcript import lines, speech
from ccarchive.transcript.lines import Json, items, mapping, number, string
from ccarchive.transcript.outline import Boundary, boundary_of

_MAX_DEPTH = 12
_UNSENT_LINES = (b'{"type":"api-request', b'{"type":"file-history-')
# Older clients do not record an attachment as rendered; these fields hold what they sent.
_ATTACHMENT_FIELDS = {
    "agent_listing_delta": ["addedLines"],
    "compact_file_reference": ["filename"],
    "deferred_tools_delta": ["addedLines"],
    "edited_text_file": ["filename", "snippet"],
    "file": ["filename", "content"],
    "hook_additional_context": ["content"],
    "instructions": ["files"],
    "invoked_skills": ["skills"],
    "mcp_instructions_delta": ["addedBlocks"],
    "nested_memory": ["content"],
    "plan_file_reference": ["planContent"],
    "queued_command": ["prompt"],
    "skill_listing": ["content"],
    "task_reminder": ["content"],
}
_USAGE_FIELDS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


class Words(NamedTuple):
    route: str  # prompt, queued, feedback, answer or plan
    text: str
    question: str = ""


class Call(NamedTuple):
    id: str
    tool: str
    input: Json


class Result(NamedTuple):
    call: str
    failed: bool
    text: str
    details: Json


@dataclass(slots=True, eq=False)
class Record:
    line: int
    uuid: str
    parent: str
    time: str | None
    sidechain: bool
    # user, assistant, thinking, tool_use, tool_result, attachment, system or summary;
    # empty if the model is not sent this record.
    kind: str = ""
    text: str = ""
    words: list[Words] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    reply: str = ""
    model: str = ""
    tokens: int = 0
    attachment: str = ""
    about_call: str = ""
    file_body: str = ""
    boundary: Boundary | None = None
    clears: list[str] = field(default_factory=list)

    @property
    def said(self) -> list[Words]:
        """The user's own words, and nothing else: the one answer for every command."""
        return [words for words in self.words if words.route != "plan"]

    @property
    def plan(self) -> str:
        """A plan that the user approved: their decision, in the model's words."""
        return next((words.text for words in self.words if words.route == "plan"), "")

    @property
    def pasted(self) -> str:
        """What the user pasted into a prompt: shown to the model, but not said."""
        if self.kind != "user":
            return ""
        return speech.pasted(self.text)


class Reader:
    """Turns lines into records, once each, and counts the lines that it cannot read."""

    def __init__(self, seen: Iterable[str] = (), words_only: bool = False) -> None:
        """With `words_only`, lines that cannot hold the user's words are not even parsed."""
        self.seen, self.words_only = set(seen), words_only
        self.unreadable = 0
        self._queue: list[Record] = []

    def read(self, chunks: Iterable[bytes], first_line: int = 1) -> list[Record]:
        records = sorted(self._records(chunks, first_line), key=lambda record: record.line)
        # Newer clients repeat a queued prompt in a record of its own, just after it.
        echoes = {w.text: r.line for r in records if r.uuid for w in r.words}
        return [r for r in records if r.uuid or echoes.get(r.text, 0) < r.line]

    def _records(self, chunks: Iterable[bytes], first_line: int) -> Iterator[Record]:
        for line, raw in enumerate(lines.split(chunks), first_line):
            if raw and raw.startswith(_UNSENT_LINES) and b"}{" not in raw and b"\0" not in raw:
                continue
            if raw and self.words_only and not _may_hold_words(raw):
                continue
            found, whole = ([], False) if raw is None else lines.parse(raw)
            self.unreadable += not whole
            for data in found:
                if data.get("type") == "queue-operation":
                    yield from self._queued(line, data)
                elif (record := _record(line, data)) and record.uuid not in self.seen:
                    self.seen.add(record.uuid)
                    yield record

    def _queued(self, line: int, data: Json) -> Iterator[Record]:
        """A prompt typed in mid-turn, which older clients record only as queue operations."""
        operation, content = data.get("operation"), speech.prompt_text(data.get("content"))
        if operation == "enqueue":
            time = string(data.get("timestamp")) or None
            self._queue.append(Record(line, "", "", time, False, "user", content))
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue:
            # Older clients do not say which entry left; the user's go before notifications.
            record = min(self._queue, key=lambda r: (r.text != content, r.text.startswith("<")))
            self._queue.remove(record)
            record.text = speech.own_words(record.text)
            if operation == "remove" and record.text:
                record.words = [Words("queued", record.text)]
                yield record


def _may_hold_words(raw: bytes) -> bool:
    if b'"queue' in raw or b'"compact_boundary"' in raw or b"}{" in raw or b"\0" in raw:
        return True
    if b'"tool_result"' in raw:
        return b'"text"' in raw or b"user said:" in raw or b'"answers"' in raw
    return b'"user"' in raw


def _record(line: int, data: Json) -> Record | None:
    boundary, role = boundary_of(data), data.get("type")
    uuid = boundary.uuid if boundary else string(data.get("uuid"))
    if not uuid:
        return None
    time = string(data.get("timestamp")) or None
    record = Record(line, uuid, string(data.get("parentUuid")), time, bool(data.get("isSidechain")))
    record.boundary = boundary
    if role == "assistant":
        _read_reply(record, data)
    elif role == "user":
        _read_turn(record, data)
    elif role == "attachment":
        _read_attachment(record, data)
    elif data.get("subtype") == "local_command":
        record.kind, record.text = "system", string(data.get("content"))
    elif data.get("subtype") == "microcompact_boundary":
        cleared = mapping(data.get("microcompactMetadata"))
        ids = items(cleared.get("compactedToolIds")) + items(cleared.get("clearedAttachmentUUIDs"))
        record.clears = list(map(string, ids))
    return record


def _read_reply(record: Record, data: Json) -> None:
    if data.get("isApiErrorMessage"):
        return
    message, content = mapping(data.get("message")), lines.blocks(data)
    usage = mapping(message.get("usage"))
    record.reply, record.model = string(message.get("id")), string(message.get("model"))
    record.tokens = sum(number(usage.get(name)) or 0 for name in _USAGE_FIELDS)
    record.text = "\n".join(map(_block_text, content))
    record.calls = [
        Call(string(block.get("id")), string(block.get("name")), mapping(block.get("input")))
        for block in content
        if block.get("type") in ("tool_use", "server_tool_use")
    ]
    thinks = content and all(string(b.get("type")).endswith("thinking") for b in content)
    record.kind = "tool_use" if record.calls else "thinking" if thinks else "assistant"
    if len(content) == len(record.calls) == 1:
        given = record.calls[0].input
        record.file_body = string(given.get("content") or given.get("plan")).strip()


def _read_turn(record: Record, data: Json) -> None:
    content, result = lines.blocks(data), mapping(data.get("toolUseResult"))
    texts = list(map(_block_text, content))
    record.text = "\n".join(texts)
    details: Json = {
        k: result[k] for k in ("task", "interrupted", "backgroundTaskId") if k in result
    }
    record.results = [
        Result(string(block.get("tool_use_id")), bool(block.get("is_error")), text, details)
        for block, text in zip(content, texts, strict=True)
        if block.get("type") == "tool_result"
    ]
    record.words = [Words(route, text) for route, text in speech.typed_words(data)]
    if not record.sidechain:
        record.words += [Words("answer", a, question) for question, a in speech.answers(data)]
    if plan := speech.approved_plan(data):
        record.words.append(Words("plan", plan))
    if len(content) == len(record.results) == 1:
        record.file_body = (plan or string(mapping(result.get("file")).get("content"))).strip()
    if data.get("isCompactSummary"):
        record.kind = "summary"
    elif record.results:
        record.kind = "tool_result"
    else:
        only_media = not any(block.get("type") == "text" for block in content)
        briefing = record.sidechain and not record.parent
        spoken = record.words or ((only_media or briefing) and not data.get("isMeta"))
        record.kind = "user" if spoken else "system"


def _read_attachment(record: Record, data: Json) -> None:
    attachment = mapping(data.get("attachment"))
    record.attachment = string(attachment.get("type"))
    record.about_call = string(attachment.get("toolUseID"))
    if "rendered" in data:
        rendered = items(data["rendered"])
        parts = [_content_text(mapping(part).get("content")) for part in rendered]
    else:
        fields = _ATTACHMENT_FIELDS.get(record.attachment, [])
        parts = [_flat(attachment[name]) for name in fields if attachment.get(name)]
    record.text = "\n".join(parts)
    record.words = [Words(route, text) for route, text in speech.typed_words(data)]
    record.kind = "user" if record.words else "attachment" if record.text else ""
    whole_file = mapping(mapping(attachment.get("content")).get("file")).get("content")
    record.file_body = string(attachment.get("planContent") or whole_file).strip()


def _block_text(block: Json, depth: int = 0) -> str:
    kind = string(block.get("type"))
    if kind in ("text", "thinking"):
        return string(block.get(kind))
    if kind in ("tool_use", "server_tool_use"):
        return f"{string(block.get('name'))}\n{_flat(block.get('input'))}".rstrip()
    if kind.endswith("tool_result") and depth < _MAX_DEPTH:
        return _content_text(block.get("content"), depth + 1)
    return f"[{kind} {string(block.get('tool_name'))}".rstrip() + "]"


def _content_text(content: Any, depth: int = 0) -> str:
    if isinstance(content, list):
        return "\n".join(_block_text(mapping(block), depth) for block in content)
    return _flat(content)


def _flat(value: Any, depth: int = 0) -> str:
    """JSON as readable lines, with strings as they were written rather than escaped."""
    if isinstance(value, str) or value is None:
        return string(value)
    if depth > _MAX_DEPTH * 8:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return "\n".join([f"{string(k)}: {_flat(v, depth + 1)}" for k, v in value.items()])
    if isinstance(value, list):
        return "\n".join([_flat(item, depth + 1) for item in value])
    return json.dumps(value)
