"""Real transcripts as templates, from which any number of distinct variations can be drawn."""

import base64
import json
import re
from functools import cache

import zstandard

_VARYING = re.compile(
    rb'"(?:signature|data|base64)":"(?P<noise>[A-Za-z0-9+/=]{100,})"'
    rb'|"(?P<key>timestamp|cwd|sessionId)":"[^"]*"'
    rb'|"(?P<id>[0-9a-f]{8}-[0-9a-f-]{27}|(?:toolu|msg|req)_\w{10,})"'
    rb'|":"(?P<text>(?=[^"]{60})[^"\\]*+(?:\\.[^"\\]*+)*+)"'
)
_OPENING_WORDS = 8  # the client's own messages are recognised by how they begin


def paths(corpus):
    return sorted(corpus.glob("*.jsonl.zst"))


def read(path):
    with zstandard.open(path) as file:
        return file.read()


def encode(record):
    text = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"


def new_uuid(random):
    digits = random.randbytes(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


class Template:
    """One transcript without its compactions. A record with no parent continues what precedes."""

    def __init__(self, path):
        self.summaries, self.lines = [], []
        dropped = set()
        for line in read(path).splitlines():
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if record.get("isCompactSummary"):
                self.summaries.append(record["message"]["content"])
            if record.get("isCompactSummary") or record.get("subtype") == "compact_boundary":
                dropped.add(record["uuid"])
                continue
            if record.get("parentUuid") in dropped:
                record["parentUuid"] = None
            self.lines.append(_parts(encode(record)))

    def vary(self, random, fixed, part=slice(None)):
        """Lines with new ids and shuffled text. What repeats in the original repeats here too.

        `fixed` gives the session id, folder and time, and may change between lines.
        """
        drawn = {}
        for parts in self.lines[part]:
            line = list(parts)
            for index in range(1, len(line), 2):
                kind, old = slot = line[index]
                if kind == "key":
                    line[index] = fixed[old]
                else:
                    line[index] = drawn.get(slot) or drawn.setdefault(
                        slot, _DRAW[kind](old, random)
                    )
            yield b"".join(line)


@cache
def templates(corpus):
    return [Template(path) for path in paths(corpus)]


def _parts(line):
    """Fixed bytes, alternating with the (kind, old value) of what varies."""
    parts, position = [], 0
    for match in _VARYING.finditer(line):
        kind = match.lastgroup
        start, end = match.span(kind)
        if kind == "key":
            start, end = end + 3, match.end() - 1
        parts += [line[position:start], (kind, match[kind])]
        position = end
    return [*parts, line[position:]]


def _id(old, random):
    prefix, underscore, _ = old.partition(b"_")
    if underscore:
        return prefix + b"_01" + base64.b64encode(random.randbytes(16), b"xy")[:22]
    return new_uuid(random).encode()


def _noise(old, random):
    return base64.b64encode(random.randbytes(len(old) * 3 // 4))


def _text(old, random):
    return encode(shuffled(json.loads(b'"%s"' % old), random))[1:-2]


def shuffled(text, random):
    """The inner lines in another order, or the later words if there are few lines."""
    separator, kept = " ", _OPENING_WORDS
    if text.count("\n") > 3:
        separator, kept = "\n", 1
    pieces = text.split(separator)
    if len(pieces) > kept + 2:
        pieces[kept:-1] = sorted(pieces[kept:-1], key=lambda _: random.random())
    return separator.join(pieces)


_DRAW = {"id": _id, "noise": _noise, "text": _text}
