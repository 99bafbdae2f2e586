"""Writes transcripts in the client's form, a record at a time."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path


class Session:
    """Each method appends to the live file and returns the line of its last record."""

    def __init__(self, path: Path, cwd: Path, start=None, sidechain=False):
        self.path, self.cwd, self.sidechain = path, cwd, sidechain
        self.id = path.stem
        self.time = start or datetime.now(UTC) - timedelta(hours=3)
        self.uuids = {}
        self.last = None
        path.parent.mkdir(parents=True, exist_ok=True)

    @property
    def bytes(self):
        return self.path.read_bytes()

    def raw(self, data: bytes):
        with self.path.open("ab") as file:
            file.write(data)
        return self.bytes.count(b"\n")

    def record(self, **fields):
        self.time += timedelta(seconds=10)
        record = {
            "parentUuid": self.last,
            "isSidechain": self.sidechain,
            "uuid": str(uuid.uuid4()),
            "timestamp": self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(self.cwd),
            "sessionId": self.id,
        } | fields
        text = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
        line = self.raw(text.encode(errors="backslashreplace") + b"\n")
        self.last = self.uuids[line] = record["uuid"]
        return line

    def user(self, content, **fields):
        return self.record(type="user", message={"role": "user", "content": content}, **fields)

    def reply(self, content, tokens=1000, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "content": blocks,
            "usage": {"input_tokens": tokens},
        }
        return self.record(type="assistant", message=message, **fields)

    def tool(self, name, given, output="ok", failed=False, details=None):
        call = f"toolu_{uuid.uuid4().hex}"
        self.reply([{"type": "tool_use", "id": call, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.user([result], toolUseResult=details or {})

    def turn(self, prompt, answer="Done.", tokens=1000):
        """Returns the prompt's line."""
        line = self.user(prompt)
        self.reply(answer, tokens)
        return line

    def boundary(self, trigger="manual", keep=(), **metadata):
        preserved = {"uuids": [self.uuids[line] for line in keep]}
        return self.record(
            type="system",
            subtype="compact_boundary",
            parentUuid=None,
            logicalParentUuid=self.last,
            compactMetadata={
                "trigger": trigger,
                "preTokens": 1000,
                "postTokens": 100,
                "preservedMessages": preserved,
            }
            | metadata,
        )

    def summary(self, text):
        opening = "This session is being continued from a previous conversation.\n\nSummary:\n"
        return self.user(opening + text, isCompactSummary=True)

    def compact(self, summary="The work so far.", trigger="manual", keep=(), **metadata):
        """Returns the bytes from before the compaction. `keep` lists lines that stay."""
        before = self.bytes
        self.boundary(trigger, keep, **metadata)
        self.summary(summary)
        return before

    def subagent(self, name):
        path = self.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"
        return Session(path, self.cwd, self.time, sidechain=True)
