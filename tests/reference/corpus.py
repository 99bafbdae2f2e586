"""Public transcripts by other people. They lie beside the repository and are read in place."""

import csv

import zstandard

from tests.support.machine import SHARED

CORPUS = SHARED / "corpus"


def names():
    return sorted(path.name.removesuffix(".jsonl.zst") for path in CORPUS.glob("*.jsonl.zst"))


def unpack(name, folder):
    path = folder / f"{name}.jsonl"
    with zstandard.open(CORPUS / f"{name}.jsonl.zst") as packed:
        path.write_bytes(packed.read())
    return path


def labels():
    with (CORPUS / "labels.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def all_public():
    """The name and bytes of each transcript, the labelled ones included."""
    for path in sorted([*CORPUS.glob("*.jsonl.zst"), *SHARED.glob("decisions/*.jsonl.zst")]):
        with zstandard.open(path) as packed:
            yield path.relative_to(SHARED).as_posix(), packed.read()
