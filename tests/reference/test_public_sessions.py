"""Our rules, held against what they know nothing of: token counts, and labels of who spoke."""

import csv
from collections import Counter, defaultdict

import pytest

from ccarchive.diff import removal
from ccarchive.transcript.records import Reader
from tests.reference import corpus
from tests.support.machine import SHARED
from tests.support.segments import segments_of

pytestmark = pytest.mark.skipif(not corpus.names(), reason="the public corpus is not at hand")


def removals(content):
    segments, seen = segments_of(content), set()
    for index in range(len(segments.boundaries)):
        found = removal.at_boundary(segments, index, seen)
        seen |= {record.uuid for record in found.segment}
        yield found


def test_no_message_that_is_called_rewound_was_still_counted():
    verdicts, rewound = Counter(), {}
    for name, content in corpus.all_public():
        for found in removals(content):
            assert "counted" not in [d.kind for d in found.check.disagreements], name
            verdicts[found.check.verdict] += 1
            rewound[name] = rewound.get(name, 0) + found.rewound
    assert verdicts == {"agrees": 86, "disagrees": 11, "unchecked": 1}
    assert [rewound[f"decisions/theurgicduke771-dataq-0{n}.jsonl.zst"] for n in "123"] == [0, 0, 0]
    assert rewound["decisions/lightfastai-lightfast-02.jsonl.zst"] == 14  # a real rewind


def test_the_users_words_are_those_that_a_person_typed():
    typed = defaultdict(dict)
    with (SHARED / "decisions" / "labels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            typed[row["file"]][int(row["line"])] = row["weight"] != "machine"
    checked = Counter()
    for name, content in corpus.all_public():
        said = {r.line for r in Reader(words_only=True).read([content]) if r.said}
        assert {line: line in said for line in typed[name]} == typed[name], name
        checked.update(typed[name].values())
    assert checked[True] > 1000
    assert checked[False] == 15
