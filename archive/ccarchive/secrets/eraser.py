"""Masking erased texts, known only by their fingerprints.

What becomes of a line depends on nothing but that line and the fingerprints, so every capture and
every machine arrives at the same bytes. Lengths and line ends never change, and JSON stays JSON.
"""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from ccarchive.secrets.fingerprint import Fingerprint, sketch_of
from ccarchive.secrets.masked_file import MaskedFile
from ccarchive.secrets.spans import Span, merged
from ccarchive.secrets.spelling import Offsets, skeleton

_RECORD = b'{"'
_MEMO_SIZE = 50_000


class Patch(NamedTuple):
    offset: int
    mask: bytes


class Eraser:
    def __init__(self, fingerprints: Iterable[Fingerprint]) -> None:
        self.fingerprints = list(fingerprints)
        self._verdicts: dict[tuple[bytes, bytes], bool] = {}

    def mask(self, lines: bytes) -> bytes:
        """`lines` are whole, but for the last one of a file."""
        return _patched(lines, self.patches(lines))

    def mask_text(self, text: str) -> str:
        lines = text.encode(errors="surrogatepass") + b"\n"
        return self.mask(lines)[:-1].decode(errors="surrogatepass")

    def mask_title(self, title: str) -> str:
        """A title may have been shortened in the middle of an erased text."""
        if not title.endswith("…"):
            return self.mask_text(title)
        line = title.removesuffix("…").encode(errors="surrogatepass")
        patches = self._in_line(line, self._texts_in(line), 0, cut_short=True)
        return _patched(line, list(patches)).decode(errors="replace") + "…"

    def reading(self, file: BinaryIO) -> MaskedFile:
        return MaskedFile(file, self.mask)

    def patches(self, lines: bytes) -> list[Patch]:
        """One for each occurrence."""
        texts = self._texts_in(lines)
        last_start = lines.rfind(b"\n") + 1
        patches: list[Patch] = []
        if texts:
            offset = 0
            for line in io.BytesIO(lines[:last_start]):
                patches += self._in_line(line, texts, offset, cut_short=False)
                offset += len(line)
        last = lines[last_start:]
        half_written = last.startswith(_RECORD) and not last.rstrip().endswith(b"}")
        patches += self._in_line(last, texts, last_start, cut_short=half_written)
        return patches

    def _texts_in(self, lines: bytes) -> set[bytes]:
        bare = skeleton(lines)
        sketch = sketch_of(bare)
        texts = set()
        for fingerprint in self.fingerprints:
            for candidate in fingerprint.candidates(bare, sketch):
                if self._is_of(fingerprint, candidate):
                    texts.add(candidate)
                    break
        return texts

    def _is_of(self, fingerprint: Fingerprint, candidate: bytes) -> bool:
        key = (fingerprint.salt, candidate)
        if key not in self._verdicts:
            if len(self._verdicts) >= _MEMO_SIZE:
                self._verdicts.clear()
            self._verdicts[key] = fingerprint.is_of(candidate)
        return self._verdicts[key]

    def _in_line(
        self, line: bytes, texts: set[bytes], offset: int, cut_short: bool
    ) -> Iterator[Patch]:
        if not texts and not cut_short:
            return
        bare = skeleton(line)
        found = [span for text in texts for span in _occurrences(bare, text)]
        if cut_short:
            length = max((known.cut_short(bare) for known in self.fingerprints), default=0)
            if length:
                found.append((len(bare) - length, len(bare)))
        if not found:
            return
        offsets = Offsets(line)
        spans = merged(offsets.span(start, end) for start, end in found)
        for (start, _), mask in zip(spans, _masks(line, spans), strict=True):
            if not line.startswith(mask, start):
                yield Patch(offset + start, mask)


def _occurrences(bare: bytes, text: bytes) -> Iterator[Span]:
    start = bare.find(text)
    while start >= 0:
        yield start, start + len(text)
        start = bare.find(text, start + 1)


def _masks(line: bytes, spans: list[Span]) -> Iterator[bytes]:
    """Asterisks. Outside the strings of a JSON record only digits can be changed, to nines."""
    if not _is_record(line):
        yield from (b"*" * (end - start) for start, end in spans)
        return
    unescaped = line.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    quotes = counted = 0
    for start, end in spans:
        quotes += unescaped.count(b'"', counted, start)
        counted = start
        parts = []
        for quotes_before, part in enumerate(unescaped[start:end].split(b'"'), quotes):
            if quotes_before % 2:
                parts.append(b"*" * len(part))
            else:
                parts.append(re.sub(rb"[0-9]", b"9", part))
        yield b'"'.join(parts)


def _is_record(line: bytes) -> bool:
    if not line.startswith(_RECORD):
        return False
    try:
        json.loads(line.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _patched(data: bytes, patches: list[Patch]) -> bytes:
    if not patches:
        return data
    result = bytearray(data)
    for offset, mask in patches:
        result[offset : offset + len(mask)] = mask
    return bytes(result)
