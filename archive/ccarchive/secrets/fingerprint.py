"""Recognising a text again without keeping it.

A hash alone would have to be tried at every offset of every file. So a fingerprint also has a
sketch, about two bits for each of the first characters, which `bytes.find` can look for; only
where that fits is the salted hash worked out.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

SHORTEST = 8
_LONGEST_SKETCH = 32
_ROUNDS = 256  # as many as a hook can afford for the places where a sketch fits by chance


def _classes() -> bytes:
    """Part of the permanent format. Separators stand apart, so JSON's keys seldom fit a sketch."""
    mixed = hashlib.shake_128(b"ccarchive sketch").digest(256)
    table = bytearray(b"abcd"[value % 4] for value in mixed)
    for separator in b'" \n':
        table[separator] = ord("_")
    return bytes(table)


_CLASSES = _classes()


def sketch_of(skeleton: bytes) -> bytes:
    return skeleton.translate(_CLASSES)


class Fingerprint(NamedTuple):
    length: int
    sketch: bytes
    salt: bytes
    digest: bytes

    @classmethod
    def of(cls, skeleton: bytes) -> Fingerprint:
        sketched = min(max(SHORTEST, len(skeleton) // 2), _LONGEST_SKETCH)
        salt = os.urandom(16)
        return cls(len(skeleton), sketch_of(skeleton[:sketched]), salt, _digest(skeleton, salt))

    @classmethod
    def from_json(cls, row: Mapping[str, str]) -> Fingerprint:
        return cls(
            length=int(row["length"]),
            sketch=row["sketch"].encode(),
            salt=bytes.fromhex(row["salt"]),
            digest=bytes.fromhex(row["digest"]),
        )

    def to_json(self) -> dict[str, str]:
        return {
            "length": str(self.length),
            "sketch": self.sketch.decode(),
            "salt": self.salt.hex(),
            "digest": self.digest.hex(),
        }

    def is_of(self, skeleton: bytes) -> bool:
        return len(skeleton) == self.length and _digest(skeleton, self.salt) == self.digest

    def candidates(self, skeleton: bytes, sketch: bytes) -> Iterator[bytes]:
        """The pieces of `skeleton`, whose sketch is given, that may be the text."""
        start = sketch.find(self.sketch)
        while start >= 0:
            yield skeleton[start : start + self.length]
            start = sketch.find(self.sketch, start + 1)

    def cut_short(self, skeleton: bytes) -> int:
        """How many bytes at the end look like a beginning of the text. Only the sketch can tell."""
        tail = sketch_of(skeleton[1 - self.length :])
        for length in range(len(tail), SHORTEST - 1, -1):
            if self.sketch.startswith(tail[-length:][: len(self.sketch)]):
                return length
        return 0


def _digest(skeleton: bytes, salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", skeleton, salt, _ROUNDS, 16)
