"""A file that Claude Code cut, or that was deleted under it, goes on from its archived bytes."""

from pathlib import Path

import pytest

RULE = "Never ship the kiwi exporter untested."


@pytest.fixture
def begun(machine):
    session = machine.session()
    session.turn(RULE)
    session.turn("Add the importer.")
    machine.run("snapshot", session.path)
    return session


def cut_before(session, line):
    session.path.write_bytes(b"".join(session.bytes.splitlines(keepends=True)[line - 1 :]))


def removed(machine, session, *options):
    return [row["text"] for row in machine.json("diff", session.id, *options)["removed"]]


@pytest.mark.parametrize("keep", [[], [4]], ids=["at the boundary", "at a preserved record"])
def test_a_file_cut_just_after_a_compaction(machine, begun, keep):
    before = begun.compact(keep=keep)
    cut_before(begun, 5 - len(keep))
    diff = machine.json("diff", begun.id)
    assert [row["line"] for row in diff["removed"]] == [1, 2, 3, 4][: 4 - len(keep)]
    assert (diff["history"], diff["lost"][0]["text"]) == ("complete", RULE)
    assert machine.restored(f"{begun.id}@1:pre") == before
    assert machine.restored(f"{begun.id}@now") == begun.bytes
    copy = Path(machine.json("restore", begun.id, "--resume")["path"])
    assert RULE in copy.read_text("utf-8")


def test_a_file_cut_at_each_of_several_compactions(machine, begun):
    for number in range(3):
        begun.compact()
        cut_before(begun, len(begun.bytes.splitlines()) - 1)
        begun.turn(f"Step {number}")
        machine.run("snapshot", begun.path)
    diff = machine.json("diff", begun.id)
    assert "Step 1" in removed(machine, begun)
    assert RULE in [row["text"] for row in diff["lost"]]
    line = next(row["line"] for row in diff["removed"] if row["text"] == "Step 1")
    assert "Step 1" in machine.out("show", begun.id, "--line", line, "-C", 0)
    assert machine.out("show", begun.id).count(RULE) == 1


def test_a_file_cut_after_its_compaction_was_archived(machine, begun):
    begun.compact()
    machine.run("snapshot", begun.path)
    cut_before(begun, 5)
    begun.turn("Afterwards")
    whole = machine.out("show", begun.id)
    assert [whole.count(text) for text in (RULE, "Compaction 1", "Afterwards")] == [1, 1, 1]


def test_a_file_deleted_and_written_on(machine, begun):
    first = begun.bytes
    begun.path.unlink()
    begun.turn("Now the printer.")
    second = begun.compact()
    assert removed(machine, begun)[::2] == [RULE, "Add the importer.", "Now the printer."]
    assert machine.json("diff", begun.id)["history"] == "complete"
    assert machine.restored(f"{begun.id}@1:pre") == first + second
    stored = next(row for row in machine.json("log", begun.id) if row["event"] == "pre-compact")
    assert machine.restored(stored["id"]) == second
    (hit,) = machine.json("search", "printer")
    assert hit["line"] == 5


def test_turns_that_were_deleted_before_any_snapshot_make_the_history_partial(machine, begun):
    begun.turn("This is never archived.")
    begun.path.unlink()
    begun.turn("Now the printer.")
    begun.compact()
    assert RULE in removed(machine, begun)
    assert machine.json("diff", begun.id)["history"] == "partial"


def test_another_conversation_under_the_same_id_stands_alone(machine, begun):
    begun.compact()
    machine.run("snapshot", begun.path)
    begun.path.unlink()
    other = machine.session(begun.id)
    other.turn("Never mention prices.")
    before = other.compact()
    assert [row["text"] for row in machine.json("diff", other.id)["lost"]] == [
        "Never mention prices."
    ]
    assert machine.restored(f"{other.id}@2:pre") == before
    assert removed(machine, other, "-n", 1)[0] == RULE
    assert [hit["text"] for hit in machine.json("search", "kiwi")] == [RULE]
