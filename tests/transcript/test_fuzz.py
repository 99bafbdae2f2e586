import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.diff import facts, lost, removal
from ccarchive.diff.digest import Chapter, digest
from ccarchive.transcript import lines, reading
from ccarchive.transcript.outline import Outline, find_boundaries
from ccarchive.transcript.segments import Segments

WORDS = [
    *("user", "assistant", "system", "attachment", "queue-operation", "compact_boundary"),
    *("text", "tool_use", "tool_result", "queued_command", "enqueue", "remove", "TodoWrite"),
    *("TaskCreate", "Bash", "a", "b", "", "\ud800", "Never do it.", "A", "使わないで", "```"),
]
KEYS = [
    *("type", "subtype", "uuid", "parentUuid", "logicalParentUuid", "timestamp", "message", "id"),
    *("content", "text", "name", "input", "tool_use_id", "is_error", "attachment", "prompt"),
    *("toolUseResult", "answers", "plan", "compactMetadata", "preservedMessages", "uuids"),
    *("isCompactSummary", "isSidechain", "operation", "rendered", "usage", "todos", "origin"),
]
keys, ids = st.sampled_from(KEYS), st.sampled_from("abcdef")
values = st.recursive(
    st.sampled_from([*WORDS, None, True, -1, 1e400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=6,
)
SHAPES = [
    {"type": "user", "message": {"content": "Never do it. Go with A."}},
    {"type": "user", "isCompactSummary": True, "message": {"content": "It was done."}},
    {"type": "assistant", "message": {"id": "m", "model": "x", "content": "A or B?"}},
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "a"}]}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "a"}]}},
    {"type": "system", "subtype": "compact_boundary"},
    {
        "type": "system",
        "subtype": "compact_boundary",
        "compactMetadata": {"preservedMessages": {"uuids": ["a", "b"]}},
    },
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop."}},
    {"type": "queue-operation", "operation": "enqueue", "content": "Stop."},
    {"type": "queue-operation", "operation": "remove"},
]
records = st.builds(
    lambda shape, uuid, parent, noise: shape | {"uuid": uuid, "parentUuid": parent} | noise,
    st.sampled_from(SHAPES),
    ids,
    ids | st.none(),
    st.dictionaries(keys, values, max_size=2),
)
rows = st.builds(
    lambda record, cut, end: json.dumps(record).encode()[:cut] + end,
    records,
    st.sampled_from([None, None, None, None, 30]),
    st.sampled_from([b"\n", b"\n", b"\n", b"\r\n", b"", b"\0\0"]),
)


@settings(max_examples=250)
@given(st.lists(rows, min_size=3, max_size=12).map(b"".join))
def test_any_transcript_is_analysed_consistently(data):
    found = [position for position, _ in find_boundaries(io.BytesIO(data).readline, Outline(False))]
    transcript = Segments(lambda start, end: [data[start:end]], len(data), found, False)
    removals = [removal.at_boundary(transcript, index) for index in range(len(found))]
    chapters = []
    for number, one in enumerate([*removals, removal.current(transcript)], 1):
        assert not set(one.removed) & set(one.kept)
        assert all(1 <= record.line <= data.count(b"\n") + 1 for record in one.before)
        chapters.append(Chapter("s", number, digest(one)))
        known = facts.facts_in(one.removed, one.before, chapters[-1].digest.work.tasks)
        assert json.dumps([chapters, known], ensure_ascii=False).encode()
        for item in lost.losses(chapters).lost:
            assert all(0 <= start <= end <= len(item.said.text) for start, end in item.missing)
    shown = [record.line for record in reading.select(transcript, reading.Selection())]
    assert shown == sorted(shown)


@given(st.lists(st.binary(max_size=8) | st.just(b"\n")))
def test_lines_do_not_depend_on_chunks(chunks):
    data = b"".join(chunks)
    assert list(lines.split(chunks)) == [row.removesuffix(b"\n") for row in io.BytesIO(data)]


@given(records, st.binary(max_size=20))
def test_a_record_after_junk_and_nuls_is_found(record, junk):
    assert record in lines.parse(junk + b"\0" + json.dumps(record).encode())[0]
