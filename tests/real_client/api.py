"""A scripted Messages API. Scripted texts carry markers, MK_<name>, so that what the model was
sent can be read off a request."""

import itertools
import json
import re
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KINDS = ("main", "sub", "compact", "side")


def markers(value):
    return set(re.findall(r"MK_[A-Za-z0-9_]*[A-Za-z0-9]", json.dumps(value)))


def tool(name, /, **given):
    return {
        "type": "tool_use",
        "id": f"toolu_{uuid.uuid4().hex[:20]}",
        "name": name,
        "input": given,
    }


class Reply(NamedTuple):
    blocks: list
    tokens: int
    error: str


def reply(*blocks, tokens=1000, error=""):
    """One scripted answer; a string is a text block."""
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return Reply(blocks, tokens, error)


class Request(NamedTuple):
    kind: str
    body: dict
    answer: Reply

    @property
    def text(self):
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def markers(self):
        return markers(self.body["messages"])


class Api(ThreadingHTTPServer):
    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.requests = []
        self.script = {kind: [] for kind in KINDS}
        self._numbers = {kind: itertools.count(1) for kind in KINDS}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def of_kind(self, kind):
        return [request for request in self.requests if request.kind == kind]

    @property
    def last(self):
        return self.of_kind("main")[-1]

    def answer(self, body):
        kind = _kind(body)
        if self.script[kind]:
            answer = self.script[kind].pop(0)
        elif kind == "compact":
            answer = reply(f"<summary>MK_summary{next(self._numbers[kind])} work so far</summary>")
        else:
            answer = reply(f"MK_{kind}{next(self._numbers[kind])}")
        self.requests.append(Request(kind, body, answer))
        return answer


def _kind(body):
    messages = body.get("messages", [])
    if "create a detailed summary" in json.dumps(messages[-2:]):
        return "compact"
    if not body.get("tools"):
        return "side"  # titles and the like
    first = next(message for message in messages if message["role"] == "user")
    return "sub" if "subagent-turn" in json.dumps(first) else "main"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            return self._send(200, {"input_tokens": 1000})
        answer = self.server.answer(body)
        if answer.error:
            error = {"type": "invalid_request_error", "message": answer.error}
            return self._send(400, {"type": "error", "error": error})
        stop = "tool_use" if any(b["type"] == "tool_use" for b in answer.blocks) else "end_turn"
        message = {
            "id": f"msg_{uuid.uuid4().hex[:20]}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": answer.tokens, "output_tokens": 20},
        }
        if not body.get("stream"):
            return self._send(200, message | {"content": answer.blocks, "stop_reason": stop})
        events = _events(message, answer.blocks, stop)
        return self._send(
            200, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        )

    def _send(self, status, content):
        streamed = isinstance(content, str)
        data = (content if streamed else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(data)


def _events(message, blocks, stop):
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": message["usage"]}
    yield {"type": "message_stop"}
