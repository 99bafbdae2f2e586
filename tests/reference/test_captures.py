"""Transcripts that the real client wrote, held against what the API stopped receiving.

Every scripted text carries a marker. expected.json comes from the requests, not the transcript.
"""

import json
import re
from pathlib import Path

import pytest
import zstandard

CAPTURES = Path(__file__).parents[1] / "fixtures" / "captures"
SCENARIOS = sorted(path.parent.name for path in CAPTURES.glob("*/expected.json"))


def expectations(scenario):
    return json.loads((CAPTURES / scenario / "expected.json").read_text())


def unpack(scenario, folder):
    for packed in (CAPTURES / scenario).rglob("*.zst"):
        path = folder / packed.relative_to(CAPTURES / scenario).with_suffix("")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstandard.decompress(packed.read_bytes()))
    return sorted(folder.glob("*.jsonl"))


def markers(*texts):
    return set(re.findall(r"MK_\w*[A-Za-z0-9]", " ".join(texts), re.ASCII))


def assert_matches(diff, expected):
    assert diff["compaction"] == expected["compaction"]
    assert markers(*(message["text"] for message in diff["removed"])) == set(expected["gone"])
    remaining = markers(diff["summary"], *(message["text"] for message in diff["kept"]))
    assert remaining <= set(expected["sent_after"])
    assert diff["history"] == "complete"


def test_every_capture_is_here():
    assert sum(len(expectations(scenario)) for scenario in SCENARIOS) == 30


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_diff_of_a_plain_file(machine, scenario):
    unpack(scenario, machine.project)
    for expected in expectations(scenario):
        diff = machine.json("diff", expected["file"], "-n", expected["compaction"])
        assert_matches(diff, expected)
    assert not machine.home.exists()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_diff_from_the_archive(machine, scenario):
    machine.run("snapshot", *unpack(scenario, machine.project))
    for path in machine.project.rglob("*.jsonl"):
        path.unlink()
    for expected in expectations(scenario):
        name = expected["file"].removesuffix(".jsonl").replace("subagents/agent-", "")
        assert_matches(machine.json("diff", name, "-n", expected["compaction"]), expected)
