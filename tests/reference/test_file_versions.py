"""File versions, rebuilt from the public transcripts through the installed commands."""

from collections import Counter
from pathlib import PurePosixPath

import pytest

from tests.reference import corpus, edits

pytestmark = pytest.mark.skipif(not corpus.names(), reason="the public corpus is not at hand")


def scored(machine, prepare):
    """How each edit that had an original came back: (source, whether it is right)."""
    truths, paths = {}, []
    for name, content in corpus.all_public():
        paths.append(machine.root / PurePosixPath(name).stem)
        paths[-1].write_bytes(prepare(content))
        for line, record, outcome in edits.outcomes(content):
            # A fork's copies count once, under whichever session.
            key = (record["uuid"], outcome["filePath"])
            truths.setdefault(key, (outcome, []))[1].append((paths[-1].stem, line))
    machine.run("snapshot", *paths)
    versions = {(v["session"], v["line"]): v for v in machine.json("files", "*", "--all")}
    scores = Counter()
    for outcome, places in truths.values():
        [version] = [versions[place] for place in places if place in versions]
        truth = edits.made_by(outcome)
        right = truth is not None and edits.digest(truth) == version["sha256"]
        assert right or truth is None or version["source"] != "recorded", version
        if "oldString" in outcome and outcome["originalFile"] is not None:
            scores[version["source"], right] += 1
    print(dict(scores))
    return scores


def test_edits_that_hold_their_original(machine):
    scores = scored(machine, lambda content: content)
    assert scores.total() > 2000
    assert scores["recorded", True] >= 0.99 * scores.total()


def test_edits_replayed_from_the_first_original(machine):
    scores = scored(machine, edits.without_later_originals)
    assert scores["replayed", True] > 1000
    assert scores["recorded", True] + scores["replayed", True] >= 0.9 * scores.total()
