"""Replays an invented session through the real hook entry, in a folder of its own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import resources

from ccarchive.base import times
from ccarchive.base.errors import ArchiveError
from ccarchive.claude import folders
from ccarchive.transcript.lines import Json

SESSION = "5a3b1e00-1c2d-4e5f-8a9b-0c1d2e3f4a5b"
TOUR = [["log"], ["diff"], ["search", "duplicates", "--role", "assistant"], ["restore"]]
_SAMPLE_PROJECT = "/home/user/ledger"


class Sandbox:
    def __init__(self, root: str) -> None:
        self.project = os.path.join(root, "ledger")
        config = os.path.join(root, "claude")
        self.transcript = os.path.join(
            config, "projects", folders.slug(self.project), f"{SESSION}.jsonl"
        )
        for folder in (os.path.join(self.project, ".git"), os.path.dirname(self.transcript)):
            os.makedirs(folder)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("CLAUDE")
        }
        own = {
            "CCARCHIVE_HOME": os.path.join(root, "archive"),
            "CLAUDE_CONFIG_DIR": config,
            "PAGER": "cat",
        }
        self.environment = inherited | own
        self.for_user = self.for_model = ""  # what the hook said after the compaction

    def run(self, arguments: list[str]) -> None:
        sys.stdout.flush()
        self._python(["ccarchive", *arguments])

    def replay(self) -> None:
        """The first compaction is history, which the hook finds; the second happens now."""
        *history, boundary, summary = _sample(self.project)
        self._append(history)
        self._hook("PreCompact", trigger="auto")
        text = summary["message"]["content"].partition("Summary:\n")[2]
        reply = f"<summary>{text}</summary>"
        self._hook("SubagentStop", agent_id="a1", agent_type="", last_assistant_message=reply)
        answer = json.loads(self._hook("SessionStart", source="compact"))
        self.for_user = answer["systemMessage"]
        self.for_model = answer["hookSpecificOutput"]["additionalContext"]
        # Claude Code records what a hook gave the model, just after the summary.
        given = {
            "type": "attachment",
            "attachment": {"type": "hook_additional_context", "content": [self.for_model]},
            "uuid": str(uuid.uuid4()),
            "parentUuid": summary["uuid"],
            "timestamp": summary["timestamp"],
        }
        self._append([boundary, summary, given])

    def _append(self, records: list[Json]) -> None:
        with open(self.transcript, "ab") as transcript:
            transcript.writelines(json.dumps(record).encode() + b"\n" for record in records)

    def _hook(self, event: str, **fields: str) -> bytes:
        payload = {
            "hook_event_name": event,
            "session_id": SESSION,
            "transcript_path": self.transcript,
            "cwd": self.project,
        }
        given = json.dumps(payload | fields).encode()
        return self._python(["ccarchive.hook", "user"], given, subprocess.PIPE)

    def _python(self, module: list[str], given: bytes = b"", stdout: int | None = None) -> bytes:
        done = subprocess.run(
            [sys.executable, "-P", "-m", *module],
            input=given,
            stdout=stdout,
            cwd=self.project,
            env=self.environment,
            check=False,
        )
        if done.returncode:
            raise ArchiveError(f"The demo stopped at `{' '.join(module)}`, for the reason above.")
        return done.stdout


@contextmanager
def replayed() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="ccarchive-demo-", ignore_cleanup_errors=True) as root:
        sandbox = Sandbox(os.path.realpath(root))
        sandbox.replay()
        yield sandbox


def _sample(project: str) -> list[Json]:
    """The sample up to its last summary, moved to this folder and to the last few hours."""
    text = (resources.files(__name__) / "sample.jsonl").read_text("utf-8")
    text = text.replace(_SAMPLE_PROJECT, json.dumps(project)[1:-1])
    records = [json.loads(line) for line in text.splitlines()]
    while not records[-1].get("isCompactSummary"):
        records.pop()
    shift = datetime.now(UTC) - datetime.fromisoformat(records[-1]["timestamp"])
    for record in records:
        if "timestamp" in record:
            moved = datetime.fromisoformat(record["timestamp"]) + shift
            record["timestamp"] = times.stamp_of(moved)
    return records
