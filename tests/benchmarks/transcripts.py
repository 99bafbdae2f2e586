"""Sessions of any size, strung together from variations of the corpus."""

import json
import re
from datetime import UTC, datetime, timedelta
from random import Random

from tests.benchmarks import corpus
from tests.benchmarks.corpus import encode, new_uuid

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
STEP = timedelta(seconds=2)
_PROMPT_BYTES = 95_000  # the system prompt and tool definitions that the newest client records
_BETWEEN_PROMPT_COPIES = 150_000
_PARENT = re.compile(rb'"parentUuid":(?:null|"[^"]*")')


class Segments:
    """Writes one session. With `newest`, it adds the records of the newest client."""

    def __init__(self, source, seed, cwd, start=START, newest=False):
        self.random, self.templates = Random(seed), corpus.templates(source)
        self.id, self.cwd, self.time = new_uuid(self.random), str(cwd), start
        self.size = 0
        self._fixed = {b"sessionId": self.id.encode(), b"cwd": encode(self.cwd)[1:-2]}
        self._linked, self._relink, self._copy_at = b"{}", False, 0
        self._summaries = [s for t in self.templates for s in t.summaries if isinstance(s, str)]
        self._prompt = self._prose(_PROMPT_BYTES) if newest else ""
        self._lines = self._endless()
        self._tick()

    def write(self, file, size, compactions=0):
        """About `size` more bytes, with compactions evenly spread and the last near the end."""
        start = self.size
        for number in range(1, compactions + 1):
            self._fill(file, start + size * number / (compactions + 0.1))
            self._compact(file)
        self._fill(file, start + size)

    def write_part(self, file, template, part):
        self._relink = True
        for line in template.vary(self.random, self._fixed, part):
            self._add(file, line)

    def say(self, file, text):
        self._add(file, self._record(type="user", message={"role": "user", "content": text}))

    def _fill(self, file, size):
        while self.size < size:
            line = next(self._lines)
            self._add(file, line)
            if self._prompt and b'"message":{"role":"user"' in line:
                self._add_request(file, json.loads(line).get("message"))

    def _endless(self):
        while True:
            yield from self.random.choice(self.templates).vary(self.random, self._fixed)

    def _add(self, file, line):
        if line.startswith(b'{"parentUuid":'):
            if self._relink or line.startswith(b'{"parentUuid":null'):
                line = _PARENT.sub(b'"parentUuid":' + encode(self._last())[:-1], line, 1)
            self._linked, self._relink = line, False
        self.size += file.write(line)
        self._tick()

    def _tick(self):
        self.time += STEP
        self.stamp = f"{self.time.isoformat()[:19]}.000Z"
        self._fixed[b"timestamp"] = self.stamp.encode()

    def _last(self):
        return json.loads(self._linked).get("uuid")

    def _record(self, **fields):
        common = {"uuid": new_uuid(self.random), "timestamp": self.stamp, "cwd": self.cwd}
        head = {"parentUuid": None, "isSidechain": False}
        return encode(head | fields | common | {"sessionId": self.id})

    def _compact(self, file):
        self._linked = self._record(
            type="system",
            subtype="compact_boundary",
            logicalParentUuid=self._last(),
            compactMetadata={"trigger": "auto", "preTokens": 167_000},
        )
        self.size += file.write(self._linked)
        summary = corpus.shuffled(self.random.choice(self._summaries), self.random)
        message = {"role": "user", "content": summary}
        self._add(file, self._record(type="user", message=message, isCompactSummary=True))
        self._relink = True

    def _add_request(self, file, message):
        digest = self.random.randbytes(32).hex()
        common = {"sessionId": self.id, "timestamp": self.stamp}
        if self.size >= self._copy_at:
            attachment = {"type": "prompt_snapshot", "systemPrompt": [self._prompt]}
            self._add(file, self._record(attachment=attachment, type="attachment"))
            self._add(file, encode({"type": "api-request-shape", "shape": self._prompt} | common))
            self._copy_at, self._relink = self.size + _BETWEEN_PROMPT_COPIES, True
        blob = {"type": "api-request-blob", "sessionId": self.id, "hash": digest}
        self._add(file, encode(blob | {"message": message}))
        request = {"type": "api-request", "id": new_uuid(self.random), "tail": [digest]}
        self._add(file, encode(request | common | {"params": self._prompt[:900]}))

    def _prose(self, size):
        chosen = self.random.sample(self._summaries, len(self._summaries))
        return corpus.shuffled("\n".join(chosen)[:size], self.random)
