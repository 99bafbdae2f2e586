"""What was in the context, what was rewound, and whether the token counts bear it out."""

import pytest

from ccarchive.diff import removal
from ccarchive.transcript.counts import Disagreement
from tests.support.segments import segments_of

LATE = {
    "error": {"type": "system", "subtype": "api_error"},
    "progress": {"type": "progress"},
    "attachment": {"type": "attachment", "attachment": {"type": "task_reminder", "content": "x"}},
}


def compacted(session):
    session.compact()
    return removal.at_boundary(segments_of(session.bytes), 0)


def texts(records):
    return [record.text for record in records]


def rewind(session, to_before):
    session.last = session.uuids[to_before - 1]


@pytest.mark.parametrize("late", LATE)
def test_a_record_written_late_does_not_hide_the_rest_of_its_turn(machine, late):
    session = machine.session()
    session.turn("one")
    prompt = session.user("two")
    session.tool("Bash", {}, "output")
    session.reply("answer")
    session.record(parentUuid=session.uuids[prompt], **LATE[late])
    session.turn("three")
    found = compacted(session)
    assert {"two", "output", "answer", "three"} <= set(texts(found.removed))
    assert found.rewound == 0


@pytest.mark.parametrize("first", [None, *LATE])
def test_a_rewind_stays_rewound_whatever_is_written_first_after_it(machine, first):
    session = machine.session()
    session.turn("one", tokens=10_000)
    rewind(session, to_before=session.turn("withdrawn", tokens=40_000))
    if first:
        session.record(**LATE[first])
    session.turn("instead", tokens=10_100)
    found = compacted(session)
    assert "withdrawn" not in texts(found.before)
    assert (found.rewound, found.check.verdict) == (2, "agrees")


def test_a_rewind_to_the_first_prompt(machine):
    session = machine.session()
    for prompt, turn in [("withdrawn", 1), ("too", 2), ("instead", 1), ("next", 2)]:
        session.user(prompt, turnPosition={"promptIndex": turn, "turnIndex": turn})
        session.reply("Done.")
    found = compacted(session)
    assert texts(found.removed) == ["instead", "Done.", "next", "Done."]
    assert found.rewound == 4


def test_counts_that_rise_through_rewound_messages_are_reported(machine):
    session = machine.session()
    session.turn("one", tokens=10_000)
    rewind(session, to_before=session.turn("withdrawn", tokens=40_000))
    prompt = session.turn("instead", tokens=40_100)
    assert compacted(session).check.disagreements == (Disagreement("counted", prompt + 1, 30_000),)


def test_a_fall_in_the_counts_is_reported_unless_something_was_cleared(machine):
    session = machine.session()
    session.turn("one", tokens=90_000)
    session.record(
        type="system",
        subtype="microcompact_boundary",
        microcompactMetadata={"compactedToolIds": ["toolu_1"]},
    )
    session.turn("two", tokens=60_000)
    prompt = session.turn("three", tokens=20_000)
    assert compacted(session).check.disagreements == (Disagreement("dropped", prompt + 1, 40_000),)


def test_a_transcript_without_counts_is_unchecked(machine):
    session = machine.session()
    session.turn("one", tokens=0)
    session.turn("two", tokens=0)
    assert compacted(session).check.verdict == "unchecked"


def test_a_reply_of_several_requests_counts_as_its_last(machine):
    session = machine.session()
    steps = [{"type": "message", "input_tokens": tokens} for tokens in (50_000, 51_000)]
    usage = {"input_tokens": 101_000, "iterations": steps}
    session.record(type="assistant", message={"id": "m", "content": "Advised.", "usage": usage})
    assert compacted(session).removed[0].tokens == 51_000


def test_a_torn_summary_is_counted_as_unreadable(machine):
    session = machine.session()
    session.turn("one")
    session.boundary()
    session.raw(b'{"type":"user","message":{"content":"This session is being\n')
    session.turn("two")
    assert machine.json("diff", session.path)["unreadable_lines"] == 1
