"""Two logistic regressions: is a message a decision, and does a summary lack it?

tests/benchmarks/judge/train.py fits them and writes the two files that `shipped` reads.
"""

from __future__ import annotations

import json
import math
import os
import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ccarchive.diff.judge.wording import Features, Ngrams

FOLDER = os.path.dirname(__file__)
NAMED_FILE, NGRAM_FILE = "weights.json", "weights.bin"
NGRAM_UNIT = 1 / 256  # weights.bin has one signed byte for each bucket, in this unit
_LOGIC = 3  # raise it when the same transcript and data files would give another result


class Thresholds(NamedTuple):
    lost: float  # of the chance that it is lost
    decision: float  # of the chance that it is a lost decision
    give_back: float  # of the same
    give_back_blind: float  # of the chance that it is a decision, where no summary is known


class Model(NamedTuple):
    decision_weights: Features
    ngram_weights: Sequence[int]
    loss_weights: Features
    thresholds: Thresholds

    def decision(self, features: Features, ngrams: Ngrams) -> float:
        weights = self.ngram_weights
        wording = sum([weights[bucket] * value for bucket, value in ngrams]) * NGRAM_UNIT
        return _chance(_product(self.decision_weights, features) + wording)

    def loss(self, features: Features, is_decision: bool) -> float:
        return _chance(_product(self.loss_weights, features | {"decision": is_decision}))


@cache
def shipped() -> Model:
    named = json.loads(_read(NAMED_FILE))
    return Model(
        decision_weights=named["decision"],
        ngram_weights=memoryview(_read(NGRAM_FILE)).cast("b"),
        loss_weights=named["loss"],
        thresholds=Thresholds(**named["thresholds"]),
    )


@cache
def version() -> str:
    """Whatever is cached of the judge's work is filed under this."""
    data = b"".join(map(_read, (NAMED_FILE, NGRAM_FILE, "cues.txt", "claims.txt")))
    return f"{_LOGIC}-{zlib.crc32(data):08x}"


def _read(name: str) -> bytes:
    with open(os.path.join(FOLDER, name), "rb") as file:
        return file.read()


def _product(weights: Features, features: Features) -> float:
    return weights["bias"] + sum([weights.get(name, 0) * value for name, value in features.items()])


def _chance(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
