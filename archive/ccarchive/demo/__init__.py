"""Replays an invented session through the real hook entry, in a folder of its own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import resources
from typing import Any

from ccarchive.base import times
from ccarchive.base.errors import ArchiveError
from ccarchive.claude import folders

SESSION = "5a3b1e00-1c2d-4e5f-8a9b-0c1d2e3f4a5b"
TOUR = [["log"], ["log", SESSION[:8]], ["diff"], ["restore", "--decisions"], ["restore"]]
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

    def run(self, arguments: list[str]) -> None:
        sys.stdout.flush()
        self._python("ccarchive", *arguments)

    def hook(self, event: str, **fields: str) -> None:
        payload = {
            "hook_event_name": event,
            "session_id": SESSION,
            "transcript_path": self.transcript,
            "cwd": self.project,
        }
        self._python("ccarchive.hook", "user", given=json.dumps(payload | fields).encode())

    def _python(self, *module: str, given: bytes = b"") -> None:
        line = [sys.executable, "-P", "-m", *module]
        if subprocess.run(
            line, input=given, cwd=self.project, env=self.environment, check=False
        ).returncode:
            raise ArchiveError(f"The demo stopped at `{' '.join(module)}`, for the reason above.")


@contextmanager
def replayed() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="ccarchive-demo-", ignore_cleanup_errors=True) as root:
        sandbox = Sandbox(os.path.realpath(root))
        with open(sandbox.transcript, "wb", buffering=0) as transcript:
            # The first compaction is history, which the hook finds; the second happens now.
            for record in _sample(sandbox.project):
                if record.get("compactMetadata", {}).get("trigger") == "auto":
                    sandbox.hook("PreCompact", trigger="auto")
                transcript.write(json.dumps(record).encode() + b"\n")
        yield sandbox


def _sample(project: str) -> list[dict[str, Any]]:
    """The sample, moved to this folder and to the last few hours."""
    text = (resources.files(__name__) / "sample.jsonl").read_text("utf-8")
    records = [
        json.loads(line)
        for line in text.replace(_SAMPLE_PROJECT, json.dumps(project)[1:-1]).splitlines()
    ]
    timed = [record for record in records if "timestamp" in record]
    now, latest = datetime.now(UTC), [r for r in timed if "compactMetadata" in r][-1]
    shift = now - datetime.fromisoformat(latest["timestamp"])
    for record in timed:
        record["timestamp"] = times.stamp_of(
            min(datetime.fromisoformat(record["timestamp"]) + shift, now)
        )
    return records
