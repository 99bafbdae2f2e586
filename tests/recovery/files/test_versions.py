"""What each version holds, and how sure it is said to be."""

import json
import random

import pytest

from ccarchive import Archive
from ccarchive.base import projects
from ccarchive.recovery.files import heredocs, patches
from ccarchive.recovery.files.history import Files
from tests.support.edits import backup, edit, hunks, read, write

TEXT = "".join(f"\tline {number}\n" for number in range(30))
EDITED = TEXT.replace("line 5\n", "five\n")


@pytest.fixture
def session(machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.config))
    made = machine.session()
    made.user("Write the invoice exporter")
    return made


def versions(machine, name="a.py"):
    archive, project = Archive.open(machine.home), projects.around(str(machine.project))
    machine.run("snapshot", *machine.config.glob("projects/*/*.jsonl"))
    files = Files(archive.home, archive.sessions(project), project)
    [path] = files.find(name, str(machine.project))
    return files.versions(path)


def story(machine):
    return [(v.tool, v.source, v.content and v.content.decode()) for v in versions(machine)]


def test_the_state_before_and_an_outside_change_are_versions_too(machine, session):
    line = edit(session, "a.py", TEXT, "line 5", "five")
    write(session, "a.py", "new\n", before="by hand\n")
    assert story(machine) == [
        ("before", "recorded", TEXT),
        ("Edit", "recorded", EDITED),
        ("before", "recorded", "by hand\n"),
        ("Write", "recorded", "new\n"),
    ]
    edited = versions(machine)[1]
    assert (edited.line, edited.added, edited.removed) == (line, 1, 1)
    assert "+\tfive" in edited.patch[0].lines


@pytest.mark.parametrize("base", [write, read])
def test_an_edit_without_its_original_is_replayed(machine, session, base):
    base(session, "a.py", TEXT)
    edit(session, "a.py", TEXT, "line 5", "five", original=False)
    assert story(machine)[1:] == [("Edit", "replayed", EDITED)]


@pytest.mark.parametrize(
    "base",
    [
        lambda s: None,
        lambda s: read(s, "a.py", TEXT, count=20),
        lambda s: write(s, "a.py", TEXT.replace("line 4\n", "other context\n")),
        lambda s: write(s, "a.py", "the patch fits, but lower down\n" + TEXT),
        lambda s: (write(s, "a.py", TEXT + "gone\n"), read(s, "a.py", TEXT, count=2)),
    ],
    ids=["nothing", "part", "context", "shifted", "seen to be shorter"],
)
def test_without_a_base_that_fits_there_is_only_the_patch(machine, session, base):
    base(session)
    edit(session, "a.py", TEXT, "line 5", "five", original=False)
    edit(session, "a.py", EDITED, "line 20", "twenty", original=False)
    assert story(machine)[-2:] == [("Edit", "unknown", None)] * 2
    assert "+  twenty" in versions(machine)[-1].patch[0].lines


@pytest.mark.parametrize("shown_by", ["Read", "attachment"])
def test_an_outside_change_that_was_shown_is_taken_in(machine, session, shown_by):
    formatted = TEXT.replace("line 20\n", "line\n\t20\n")
    write(session, "a.py", TEXT)
    if shown_by == "Read":
        read(session, "a.py", formatted, first=16, count=12)
    else:
        rows = [f"{n}\t{line}" for n, line in enumerate(formatted.split("\n"), 1)][15:27]
        changed = {"filename": str(session.cwd / "a.py"), "snippet": "\n".join(rows)}
        session.record(type="attachment", attachment={"type": "edited_text_file"} | changed)
    edit(session, "a.py", formatted, "line 5", "five", original=False)
    assert story(machine)[-1] == ("Edit", "replayed", formatted.replace("line 5", "five"))


def test_a_backup_is_a_direct_base_until_a_command_runs(machine, session):
    backup(machine, session, "a.py", TEXT.encode(), version=2)
    edit(session, "a.py", TEXT, "line 5", "five", original=False)
    backup(machine, session, "a.py", EDITED.encode(), version=3)
    session.tool("Bash", {"command": "make format"})
    edit(session, "a.py", EDITED, "line 6", "six", original=False)
    assert [source for _, source, _ in story(machine)] == ["recorded", "recorded", "replayed"]
    backup(machine, session, "a.py", EDITED.replace("line 6", "six").encode(), version=4)
    assert [source for _, source, _ in story(machine)] == ["recorded"] * 3


def test_line_ends_come_from_an_earlier_write(machine, session):
    write(session, "a.py", "one\r\ntwo\r\n")
    edit(session, "a.py", "one\ntwo\n", "two", "2\n3")
    assert story(machine)[1:] == [("Edit", "recorded", "one\r\n2\r\n3\r\n")]


def test_the_patch_corrects_a_replacement_that_was_adjusted(machine, session):
    edit(session, "a.py", "say “a”\n", "“a”", '"b"', after="say “b”\n")
    assert story(machine)[-1] == ("Edit", "recorded", "say “b”\n")


def test_failed_and_refused_calls_change_nothing(machine, session):
    write(session, "a.py", TEXT)
    write(session, "a.py", "refused", failed=True)
    edit(session, "a.py", TEXT, "line 5", "five", failed=True)
    session.tool("Bash", {"command": "cat > a.py <<'E'\nx\nE"}, "Exit code 1", failed=True)
    assert story(machine) == [("Write", "recorded", TEXT)]


def test_several_edits_in_one_call(machine, session):
    edits = [
        {"old_string": "a", "new_string": "b", "replace_all": True},
        {"old_string": "b b", "new_string": "c"},
    ]
    details = {"filePath": str(session.cwd / "a.py"), "originalFileContents": "a a a\n"}
    session.tool("MultiEdit", {"edits": edits}, details=details)
    assert story(machine)[-1] == ("MultiEdit", "recorded", "c b\n")


def test_a_result_that_was_written_before_its_call(machine, session):
    write(session, "a.py", TEXT)
    session.tool("Bash", {"command": "cat > a.py <<'E'\nx\nE"})
    rows = session.bytes.splitlines(keepends=True)
    session.path.write_bytes(b"".join(rows[index] for index in (0, 2, 1, 4, 3)))
    assert story(machine) == [("Write", "recorded", TEXT), ("Bash", "recorded", "x\n")]


def test_a_subagents_calls_have_no_details_and_follow_the_users_request(machine, session):
    agent, path = session.subagent("a1"), str(session.cwd / "a.py")
    agent.user("Do it")
    agent.tool("Read", {"file_path": path}, "1\tone\n2\ttwo\n3\t")
    agent.tool("Edit", {"file_path": path, "old_string": "two", "new_string": "2"})
    last = versions(machine)[-1]
    assert (last.content, last.source, last.agent) == (b"one\n2\n", "replayed", "a1")
    assert last.request == "Write the invoice exporter"


def test_a_bare_yes_comes_with_the_request_before_it(machine, session):
    session.user("yes, go ahead")
    write(session, "a.py", TEXT)
    assert versions(machine)[0].request == "yes, go ahead (after: Write the invoice exporter)"


def test_a_forks_copies_count_once_and_a_repeated_write_twice(machine, session):
    for content in ("a", "b", "a"):
        write(session, "a.py", content)
    fork = machine.session(start=session.time)
    fork.raw(session.bytes)
    write(fork, "a.py", "c")
    found = [(version.content, version.session) for version in versions(machine)]
    assert found == [(b"a", session.id), (b"b", session.id), (b"a", session.id), (b"c", fork.id)]


def test_the_index_follows_a_session_that_grows_or_is_cut(machine, session):
    for number in range(3):
        session.user(f"Write version number {number}")
        write(session, "a.py", f"{number}")
        assert [v.request[-1] + v.content.decode() for v in versions(machine)][
            -1
        ] == f"{number}" * 2
    session.path.unlink()
    write(session, "a.py", "3")
    assert [version.content for version in versions(machine)] == [b"0", b"1", b"2", b"3"]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("cat > a <<'E'\n$x\nE", {"/p/a": "$x\n"}),
        ("cat <<E >'a b'\nx\nE\nls", {"/p/a b": "x\n"}),
        ('mkdir s && cd s && tee a >/dev/null <<-"E"\n\tx\n\tE', {"/p/s/a": "x\n"}),
        (
            "cat > a <<'E'\ncat > b <<'F'\nE\ncat > /c <<'F'\nF",
            {"/p/a": "cat > b <<'F'\n", "/c": ""},
        ),
        ("cat >> a <<'E'\nx\nE", {}),
        ("cat > a <<E\n$HOME\nE", {}),
        ("cat > $DIR/a <<'E'\nx\nE", {}),
        ("cd $DIR\ncat > a <<'E'\nx\nE", {}),
        ("if false; then\ncat > a <<'E'\nx\nE\nfi", {}),
        ("ssh host <<'S'\ncat > a <<'E'\nx\nE\nS", {}),
        ("sh -c '\ncat > a <<E\nx\nE\n'", {}),
        ("cat <<'E' | sort > a\nx\nE", {}),
        ("cat > a <<'E'\nno end", {}),
    ],
)
def test_here_documents(command, written):
    assert heredocs.written_by(command, "/p") == written


def scrambled(value, chance):
    if chance.random() < 0.04:
        return chance.choice([None, 0, -1, 10**30, True, "", "\0\ud800", [], [[]], {}, {"a": 1}])
    if isinstance(value, dict):
        return {key: scrambled(inner, chance) for key, inner in value.items()}
    if isinstance(value, list):
        return [scrambled(inner, chance) for inner in value]
    return value


def test_records_of_any_shape_are_survived(machine, session):
    backup(machine, session, "a.py", b"\xff\xfe\x00\xd8")
    read(session, "a.py", TEXT, count=9)
    write(session, "a.py", TEXT, before="x")
    edit(session, "a.py", TEXT, "line 5", "five", original=False)
    session.tool("Bash", {"command": "cat > a.py <<'E'\nx\nE"})
    chance, rows = random.Random(15), session.bytes.splitlines()
    for round_ in range(400):
        fresh = [row.replace(b"toolu_", b"toolu_%d" % round_) for row in rows]
        lines = [json.dumps(scrambled(json.loads(row), chance)) for row in fresh]
        session.raw("\n".join([*lines, ""]).encode())
    machine.run("snapshot", session.path)
    assert len(machine.json("files", "*", "--patch")) > 800
    assert "a.py" in machine.out("files") + machine.out("files", "*", "--patch")
    machine.run("restore", "--file", "*", "-o", "out/", status=None)


def test_any_edit_agrees_with_its_own_patch():
    chance = random.Random(15)
    pieces = ["a", "b", "\n", "\n", "\t", "  ", "é"]
    for _ in range(2000):
        head, new, tail = ("".join(chance.choices(pieces, k=chance.randint(1, 30))) for _ in "123")
        before, after = f"{head}OLD{tail}", f"{head}{new}{tail}"
        recorded = [
            patches.Hunk(hunk["oldStart"], hunk["newStart"], tuple(hunk["lines"]))
            for hunk in hunks(before, after)
        ]
        found = patches.edited(before, [patches.Replacement("OLD", new)], recorded)
        assert found == patches.Edited(after), (before, after)
