import copy
import hashlib
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.memory import budget
from ccarchive.memory.handoff import check, reading, wording
from tests.support.platforms import SYMLINKS, WINDOWS, needs_symlinks

SHA256 = hashlib.sha256(b"pass\n").hexdigest()
TEST = {"command": "touch ran", "exitCode": 0, "checkedAt": "2027-01-31T14:05:00Z"}
WRITTEN = {
    "version": 1,
    "goal": "Parse the invoices",
    "file": {"path": "a.py", "sha256": SHA256},
    "pendingDecisions": ["Cents or decimals?"],
    "nextAction": "Write the printer",
    "testEvidence": [TEST],
}


@pytest.fixture
def root(machine):
    (machine.project / "a.py").write_bytes(b"pass\n")
    return machine.project


def checked(root, content):
    path = root / "handoff.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return check.check_file(str(path), str(root))


def test_the_command_gives_each_verdict_and_runs_nothing(machine, root):
    checked(root, WRITTEN)
    arguments = ("handoff", "--check", "handoff.json")
    shown = machine.out(*arguments)
    assert shown.startswith("valid\n")
    assert "Earlier test run, not repeated" in shown
    assert not (root / "ran").exists()
    (root / "a.py").write_text("changed\n")
    assert machine.json(*arguments, status=1)["verdict"] == "changed-file"
    (root / "a.py").unlink()
    assert machine.json(*arguments, status=1)["verdict"] == "missing-file"
    checked(root, WRITTEN | {"goal": 3})
    assert machine.out(*arguments, status=1).startswith("invalid-handoff: goal ")


def test_each_file_has_a_verdict_and_the_worst_counts(root):
    if not WINDOWS:
        os.mkfifo(root / "pipe")
    (root / "b.py").touch()
    more = [{"path": path, "sha256": SHA256} for path in ("b.py", "pipe")]
    result = checked(root, WRITTEN | {"files": more})
    assert result.files == [("a.py", "valid"), ("b.py", "changed-file"), ("pipe", "missing-file")]
    assert result.verdict == "missing-file"


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"version": True}, "version"),
        ({"goal": " "}, "goal"),
        ({"file": "a.py"}, "file"),
        ({"file": {"path": "a.py", "sha256": SHA256.upper()}}, "file.sha256"),
        ({"file": {"path": "a.py", "sha256": SHA256 + "\n"}}, "file.sha256"),
        ({"pendingDecisions": "one"}, "pendingDecisions"),
        ({"pendingDecisions": [1]}, "pendingDecisions[0]"),
        ({"testEvidence": [TEST | {"exitCode": float("nan")}]}, "testEvidence[0].exitCode"),
        ({"testEvidence": [TEST | {"exitCode": "0"}]}, "testEvidence[0].exitCode"),
        ({"testEvidence": [TEST | {"checkedAt": "yesterday"}]}, "testEvidence[0].checkedAt"),
    ],
)
def test_the_wrong_field_is_named(root, change, field):
    result = checked(root, WRITTEN | change)
    assert (result.verdict, result.error.field) == ("invalid-handoff", field)


@pytest.mark.parametrize("field", WRITTEN)
def test_a_missing_field_is_named(root, field):
    assert checked(root, {k: v for k, v in WRITTEN.items() if k != field}).error.field == field


@pytest.mark.parametrize(
    "path",
    ["../outside.py", "..\\outside.py", pytest.param("link.py", marks=needs_symlinks), "{outside}"],
)
def test_nothing_outside_the_project_is_read(root, path):
    (outside := root.parent / "outside.py").write_text("pass\n")
    if SYMLINKS:
        (root / "link.py").symlink_to(outside)
    file = {"path": path.format(outside=outside), "sha256": SHA256}
    result = checked(root, WRITTEN | {"file": file})
    assert (result.verdict, result.error.field) == ("invalid-handoff", "file.path")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(root, encoding):
    content = json.dumps(WRITTEN | {"goal": "請求書"}, indent=1, ensure_ascii=False)
    result = checked(root, content.replace("\n", "\r\n").encode(encoding))
    assert (result.verdict, result.handoff.goal.text) == ("valid", "請求書")


def test_a_whole_number_may_have_a_point(root):
    result = checked(root, WRITTEN | {"version": 1.0, "testEvidence": [TEST | {"exitCode": 2.0}]})
    assert wording.test_line(result.handoff.tests[0]).endswith("exited 2")


@pytest.mark.parametrize(("content", "cause"), [(b"\n", "empty"), (b"```json\n{}\n```", "fences")])
def test_what_is_not_plain_json_is_explained(root, content, cause):
    assert cause in str(checked(root, content).error)


_TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "0001-01-01", "2027-W01-1"]
_VALUES = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.text(st.characters(exclude_categories=[])),
        st.sampled_from([*_TIMES, "\0", ".", "x" * 20_000, "a.py/", SHA256]),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "line", "asked", "path", "sha256"]), inner)
    ),
    max_leaves=6,
)
_PLACES = [
    *((name,) for name in (*WRITTEN, "files", "pins", "decisions", "session", "approvedPlan")),
    *(("file", name) for name in ("path", "sha256")),
    *(("testEvidence", 0, name) for name in (*TEST, "line")),
]


def assert_answered(result):
    if result.verdict == check.INVALID:
        assert result.error.field
    else:
        assert budget.length(wording.for_model(result.handoff, result)) < 10_000


@settings(max_examples=500)
@given(place=st.sampled_from(_PLACES), value=_VALUES)
def test_any_value_in_any_field_gets_a_verdict(root, place, value):
    parent = content = copy.deepcopy(WRITTEN)
    for step in place[:-1]:
        parent = parent[step]
    parent[place[-1]] = value
    assert_answered(checked(root, content))


@pytest.mark.parametrize("time", _TIMES)
def test_extreme_times_get_a_verdict(root, time):
    assert_answered(checked(root, WRITTEN | {"testEvidence": [TEST | {"checkedAt": time}]}))


@given(offset=st.integers(0, 330), cut=st.integers(0, 9), noise=st.binary(max_size=8))
def test_any_damage_to_the_bytes_gets_a_verdict(root, offset, cut, noise):
    content = json.dumps(WRITTEN).encode()
    assert_answered(checked(root, content[:offset] + noise + content[offset + cut :]))


def test_oversized_deep_and_contradictory_files_are_invalid(root):
    twice = json.dumps(WRITTEN).replace("{", '{"goal": "Other", ', 1).encode()
    for content in (b" " * (reading.MAX_BYTES + 1), b"[" * 100_000, twice):
        assert checked(root, content).verdict == "invalid-handoff"
