import json
from itertools import pairwise

import pytest

from ccarchive.base.text import width
from tests.reference import corpus

pytestmark = pytest.mark.skipif(not corpus.names(), reason="the public corpus is not at hand")


def records_in(path):
    for line in path.read_bytes().splitlines():
        text = line.decode()
        while text:  # some are glued together
            record, end = json.JSONDecoder().raw_decode(text)
            text = text[end:]
            yield record


def is_message(record):
    spoken = record.get("type") in ("user", "assistant")
    return spoken and not record.get("isApiErrorMessage") and not record.get("isSidechain")


@pytest.mark.parametrize("name", corpus.names() or ["absent"])
def test_diff_accounts_for_every_message(machine, name):
    path = corpus.unpack(name, machine.project)
    records = list(records_in(path))
    cuts = [i for i, record in enumerate(records) if record.get("subtype") == "compact_boundary"]
    for number, (start, end) in enumerate(pairwise([0, *cuts]), 1):
        diff = machine.json("diff", path, "-n", number)
        placed = [message["uuid"] for message in diff["removed"] + diff["kept"] if message["uuid"]]
        assert len(placed) == len(set(placed))
        messages = {record["uuid"] for record in records[start:end] if is_message(record)}
        unplaced = messages - set(placed)
        assert len(unplaced) <= diff["rewound"]
        assert len(unplaced) <= 0.02 * len(messages)
        assert diff["summary"]
        assert diff["unreadable_lines"] == 0


@pytest.mark.parametrize("name", corpus.names() or ["absent"])
def test_the_default_diff_fits_a_screen(machine, name):
    corpus.unpack(name, machine.project).rename(machine.project / "s.jsonl")
    rows = machine.out("diff", "s.jsonl").splitlines()
    assert len(rows) <= 23
    assert max(map(width, rows)) <= 80
