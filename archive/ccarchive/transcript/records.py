"""A transcript's records, reduced to what the model was sent and the user said."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ccarchive.transcript import content, lines, speech, wrappers
from ccarchive.transcript.content import Image
from ccarchive.transcript.lines import Json, items, mapping, number, string
from ccarchive.transcript.outline import Boundary, boundary_of
from ccarchive.transcript.queueing import Queue
from ccarchive.transcript.speech import Words

__all__ = ["Call", "Image", "Reader", "Record", "Result", "Words"]

_UNSENT_LINES = (b'{"type":"api-request', b'{"type":"file-history-')
_INPUT_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_DETAILS = ("task", "interrupted", "backgroundTaskId")


class Call(NamedTuple):
    id: str
    tool: str
    input: Json


class Result(NamedTuple):
    call: str
    failed: bool
    text: str
    details: Json
    images: tuple[Image, ...] = ()

    @property
    def spilled(self) -> str:
        """The side file with the whole output, if `text` is only a preview of it."""
        named = re.search(r"[Oo]utput [^\n]*?tool-results[/\\]([\w.-]*\w)", self.text[:1000])
        if not named:
            return ""
        return f"tool-results/{named[1]}"


@dataclass(frozen=True, eq=False, init=False)
class Record:
    line: int
    uuid: str = ""  # a prompt that is known only from the queue has none
    parent: str = ""
    time: str | None = None
    sidechain: bool = False
    git_branch: str = ""
    copied_from: str = ""  # its uuid in the session that the Agent SDK forked this one from
    # user, assistant, thinking, tool_use, tool_result, attachment, system or summary;
    # empty if the model is not sent this record.
    kind: str = ""
    text: str = ""
    prose: str = ""  # the text without thinking, calls and results
    said: tuple[Words, ...] = ()  # the user's own words, and nothing else
    plan: str = ""  # a plan that the user approved: their decision, in the model's words
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()
    images: tuple[Image, ...] = ()
    reply: str = ""  # the id that the records of one reply share
    model: str = ""
    tokens_in: int = 0
    tokens: int = 0  # in and out: the size of the context once this reply is in it
    is_first_turn: bool = False  # by Claude Code's own count
    attachment: str = ""
    about_call: str = ""
    file_body: str = ""
    boundary: Boundary | None = None
    clears: tuple[str, ...] = ()

    def __init__(self, **fields: object) -> None:
        # The generated one sets each frozen field by a call, which slows all reading by a sixth.
        vars(self).update(fields)

    @property
    def pasted(self) -> str:
        """What the user pasted into a prompt: shown to the model, but not said."""
        if self.kind != "user":
            return ""
        return wrappers.pasted(self.text)


class Reader:
    """Turns lines into records, once each, and counts the lines that it cannot read."""

    def __init__(
        self, seen: Iterable[str] = (), words_only: bool = False, talk_only: bool = False
    ) -> None:
        """With `words_only`, lines that cannot hold the user's words are not even parsed. With
        `talk_only`, those of Claude's replies are parsed too."""
        self.seen, self.words_only, self.talk_only = set(seen), words_only, talk_only
        self.unreadable = 0
        self._queue = Queue()

    def read(self, chunks: Iterable[bytes], first_line: int = 1) -> list[Record]:
        records = []
        for line, raw in enumerate(lines.split(chunks), first_line):
            for data in self._parse(raw):
                if data.get("type") == "queue-operation":
                    self._queue.add_row(line, data)
                    continue
                record = record_of(line, data)
                if record is None or record.uuid in self.seen:
                    continue
                self.seen.add(record.uuid)
                records.append(record)
                if record.attachment == "queued_command":
                    self._queue.add_attachment(line, data)
        for line, time, text in self._queue.take_unattached():
            prompt = partial(Record, line=line, time=time, kind="user", text=text, prose=text)
            if words := wrappers.own_words(text):
                records.append(prompt(said=(Words("queued", words),)))
            elif wrappers.pasted(text):
                records.append(prompt())
        return sorted(records, key=lambda record: record.line)

    def _parse(self, raw: bytes | None) -> list[Json]:
        if raw is None:
            self.unreadable += 1
            return []
        if raw.startswith(_UNSENT_LINES) and not lines.may_be_several(raw):
            return []
        if self.words_only and not _may_hold_words(raw):
            return []
        if self.talk_only and b'"text"' not in raw and not _may_hold_words(raw):
            return []
        found, whole = lines.parse(raw)
        if not whole:
            self.unreadable += 1
        return found


def _may_hold_words(raw: bytes) -> bool:
    if b'"queue' in raw or b'"compact_boundary"' in raw or lines.may_be_several(raw):
        return True
    if b'"tool_result"' in raw:
        return b'"text"' in raw or b"user said:" in raw or b'"answers"' in raw
    return b'"user"' in raw


def record_of(line: int, data: Json) -> Record | None:
    boundary, uuid = boundary_of(data), string(data.get("uuid"))
    if boundary:
        uuid = boundary.uuid
    if not uuid:
        return None
    make = partial(
        Record,
        line=line,
        uuid=uuid,
        parent=string(data.get("parentUuid")),
        time=string(data.get("timestamp")) or None,
        sidechain=bool(data.get("isSidechain")),
        git_branch=string(data.get("gitBranch")),
        copied_from=copied_from(data),
    )
    role = data.get("type")
    if role == "assistant" and not data.get("isApiErrorMessage"):
        return _reply(make, data)
    if role == "user":
        return _turn(make, data)
    if role == "attachment":
        return _attachment(make, data)
    if data.get("subtype") == "local_command":
        return make(kind="system", text=string(data.get("content")))
    if data.get("subtype") == "microcompact_boundary":
        cleared = mapping(data.get("microcompactMetadata"))
        ids = items(cleared.get("compactedToolIds")) + items(cleared.get("clearedAttachmentUUIDs"))
        return make(clears=tuple(map(string, ids)))
    return make(boundary=boundary)


def copied_from(data: Json) -> str:
    if "forkedFrom" not in data:
        return ""
    return string(mapping(data["forkedFrom"]).get("messageUuid"))


def _reply(make: partial[Record], data: Json) -> Record:
    message, blocks = mapping(data.get("message")), lines.blocks(data)
    calls = tuple(
        Call(string(block.get("id")), string(block.get("name")), mapping(block.get("input")))
        for block in blocks
        if block.get("type") in ("tool_use", "server_tool_use")
    )
    kind, file_body = "assistant", ""
    if calls:
        kind = "tool_use"
    elif blocks and all(string(block.get("type")).endswith("thinking") for block in blocks):
        kind = "thinking"
    if len(blocks) == len(calls) == 1:
        file_body = string(calls[0].input.get("content") or calls[0].input.get("plan")).strip()
    tokens_in, tokens_out = _usage(mapping(message.get("usage")))
    return make(
        kind=kind,
        text="\n".join(map(content.block_text, blocks)),
        prose=_prose(blocks),
        calls=calls,
        reply=string(message.get("id")),
        model=string(message.get("model")),
        tokens_in=tokens_in,
        tokens=tokens_in + tokens_out,
        file_body=file_body,
    )


def _usage(usage: Json) -> tuple[int, int]:
    """A reply that took several requests reports their sum; only the last tells the context."""
    for iteration in map(mapping, items(usage.get("iterations"))):
        if iteration.get("type") == "message":
            usage = iteration
    tokens_in = sum([number(usage.get(name)) or 0 for name in _INPUT_FIELDS])
    return tokens_in, number(usage.get("output_tokens")) or 0


def _turn(make: partial[Record], data: Json) -> Record:
    blocks, outcome = lines.blocks(data), mapping(data.get("toolUseResult"))
    texts = list(map(content.block_text, blocks))
    details = {name: outcome[name] for name in _DETAILS if name in outcome}
    results = []
    for block, text in zip(blocks, texts, strict=True):
        if block.get("type") == "tool_result":
            call, failed = string(block.get("tool_use_id")), bool(block.get("is_error"))
            images = content.images_in(block.get("content"))
            results.append(Result(call, failed, text, details, images))
    said, plan, prose = speech.said(data), speech.approved_plan(data), _prose(blocks)
    turn = mapping(data.get("turnPosition")).get("turnIndex")
    file_body = ""
    if len(blocks) == len(results) == 1:
        file_body = (plan or string(mapping(outcome.get("file")).get("content"))).strip()
    if data.get("isCompactSummary"):
        kind = "summary"
    elif results:
        kind = "tool_result"
    elif said or plan or _is_wordless_prompt(data, prose):
        kind = "user"
    else:
        kind = "system"
    return make(
        kind=kind,
        text="\n".join(texts),
        prose=prose,
        said=said,
        plan=plan,
        results=tuple(results),
        images=content.images_in(blocks),
        is_first_turn=turn == 1 and not data.get("isMeta"),
        file_body=file_body,
    )


def _is_wordless_prompt(data: Json, prose: str) -> bool:
    """Only an image or a paste; or the briefing with which a subagent begins."""
    if data.get("isSidechain"):
        return not data.get("isMeta") and not (prose and data.get("parentUuid"))
    return speech.is_from_user(data) and (not prose or bool(wrappers.pasted(prose)))


def _attachment(make: partial[Record], data: Json) -> Record:
    attachment = mapping(data.get("attachment"))
    text, said = content.attachment_text(data), speech.said(data)
    kind = ""
    if said or (speech.is_from_user(data) and wrappers.pasted(text)):
        kind = "user"
    elif text:
        kind = "attachment"
    whole_file = mapping(mapping(attachment.get("content")).get("file")).get("content")
    return make(
        kind=kind,
        text=text,
        prose=speech.prompt_text(attachment.get("prompt")),
        said=said,
        images=content.images_in(attachment.get("prompt")),
        attachment=string(attachment.get("type")),
        about_call=string(attachment.get("toolUseID")),
        file_body=string(attachment.get("planContent") or whole_file).strip(),
    )


def _prose(blocks: list[Json]) -> str:
    return "\n".join([string(b.get("text")) for b in blocks if b.get("type") == "text"])
