from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive import Archive
from ccarchive.base.errors import ArchiveError
from tests.support.machine import Machine

FIRST = "3f2a91c0-0000-4000-8000-000000000001"
TWIN = "3f2a91c0-1111-4000-8000-000000000002"
OTHER = "77b00000-0000-4000-8000-000000000003"
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The machine, and the bytes of FIRST at named moments."""
    machine = Machine(tmp_path_factory.mktemp("names").resolve())
    session, states = machine.session(FIRST, start=NOON), {}
    for number in (1, 2):
        session.time = NOON.replace(hour=12 + number)
        session.turn(f"Step {number}")
        states[f"{number}:pre"] = session.compact()
        states[f"{number}:post"] = session.bytes
        session.reply("Going on.")
    session.subagent("a1b2").turn("First errand")
    session.subagent("a1ff").turn("Second errand")
    states["latest"] = session.bytes
    for name in (TWIN, OTHER, "odd name@2"):
        machine.session(name, start=NOON).turn(f"I am {name}")
    machine.run("snapshot", "--all")
    return machine, states


@pytest.mark.parametrize(
    ("name", "state"),
    [
        (f"{FIRST}@1:pre", "1:pre"),
        ("3f2a91c0-0@1:post", "1:post"),
        ("3F2A91C0-0@2:PRE", "2:pre"),
        ("3f2a91c0-0@2026-03-02T13:30", "1:post"),
        ("3f2a91c0-0@13:30", "1:post"),
        ("3f2a91c0-0@2026-03-02", "2:post"),
        ("3f2a91c0-0@now", "latest"),
        ("3f2a91c0-0@2h", "2:post"),
        ("3f2a91c0-0@yesterday", "2:post"),
    ],
)
def test_snapshot_names(archive, name, state):
    machine, states = archive
    assert machine.restored(name) == states[state]


def test_a_commit_id_or_its_prefix(archive):
    machine, states = archive
    commit = machine.json("log", FIRST)[0]["id"]
    for name in (commit, commit[:8], commit[:8].upper()):
        assert machine.restored(name) == states["1:pre"]


def test_no_name_means_the_current_session_or_else_the_latest(archive):
    machine, _ = archive
    assert "Step 2" in machine.out("show")
    assert f"I am {OTHER}" in machine.out("show", env={"CLAUDE_CODE_SESSION_ID": OTHER})


def test_a_subagent_that_an_older_client_filed_beside_its_session_is_not_the_latest(machine):
    main = machine.session()
    main.turn("The real work")
    warm_up = machine.session("agent-1a2b3c4d", sidechain=True)
    warm_up.turn("Warmup")
    machine.run("snapshot", "--all")
    assert "The real work" in machine.out("show")
    assert machine.json("handoff")["session"] == machine.json("restore")["session"] == main.id


def test_subagents_and_odd_ids(archive):
    machine, _ = archive
    assert "First errand" in machine.out("show", f"{FIRST}/a1b")
    assert "Second errand" in machine.out("show", f"{FIRST}/agent-a1ff")
    assert "I am odd name@2" in machine.out("show", "odd name@2")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("3f2a91c0", [FIRST, TWIN]),
        (f"{FIRST}/a1", ["/a1b2", "/a1ff"]),
        (f"{FIRST}@2", ["@2:pre", "@2:post"]),
        (f"{FIRST}@3:pre", ["compactions 1 to 2"]),
        (f"{FIRST}@0:pre", ["compactions 1 to 2"]),
        (f"{FIRST}@2020-01-01", ["first snapshot"]),
        (f"{FIRST}@teatime", ["14:05"]),
        (f"{FIRST}/zz", ["No subagent"]),
        ("nothing", ["ccarchive log --all"]),
    ],
)
def test_a_name_that_fails_lists_candidates_or_the_next_step(archive, name, said):
    error = archive[0].error("show", name)
    assert all(part in error for part in said), error


def test_a_path_where_a_session_is_wanted_is_called_a_path(archive):
    assert "is a path" in archive[0].error("log", archive[0].project)


def test_ids_are_shortened_only_where_that_is_unambiguous(archive):
    short = Archive.open(archive[0].home).shortener()
    assert [short(session) for session in (FIRST, OTHER)] == [FIRST, OTHER[:8]]


def test_names_resolve_after_git_has_packed_the_refs(machine):
    session = machine.session()
    session.turn("Before packing")
    machine.run("snapshot")
    machine.git("gc")
    session.path.unlink()
    assert "Before packing" in machine.out("show", session.id[:8])


def test_a_name_catches_up_with_its_own_session_and_its_side_files(installed):
    session, other = installed.session(), installed.session()
    session.turn("Start")
    other.turn("Unrelated")
    for _ in range(2):
        assert "Start" in installed.out("show", session.id)
    session.subagent("b2").turn("A late errand")
    assert "A late errand" in installed.out("show", f"{session.id}/b2")
    assert other.id not in installed.git("branch")


PIECES = [FIRST, OTHER[:4], "3f2a", "odd", "a1b2", "pre", "post", "14:05", "2h", "yesterday"]
PIECES += [*"@@/::012-.* \n٣²", "..", "9" * 30, "x" * 300, "\udcff"]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join))
def test_any_name_gives_an_archived_session_or_a_plain_error(archive, name):
    opened = Archive.open(archive[0].home)
    for resolve in (opened.snapshot, opened.diff, lambda n: opened.session(n).latest):
        try:
            assert resolve(name).session in (FIRST, TWIN, OTHER, "odd name@2")
        except ArchiveError as error:
            assert str(error)
