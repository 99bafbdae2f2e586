"""Ranking sessions, and taking one out of the index."""

import pytest

from ccarchive import Archive, Query
from ccarchive.search import database, updating
from tests.support.faults import holders
from tests.support.terminal import on_a_terminal


@pytest.fixture
def history(machine):
    about = machine.session("about")
    about.turn("Old series pages give a 404.", "I will look at the router.")
    about.turn("Add a redirect for them.", "The redirect is in place.")
    noisy = machine.session("noisy")
    noisy.turn("Tidy the build.")
    for number in range(30):
        noisy.tool("Bash", {"command": "make"}, f"{number}: series of redirect warnings")
    machine.session("half").turn("Plot the time series.")
    machine.session("other").turn("Water the plants.")
    machine.run("snapshot", "--all")
    return machine


def test_the_session_about_the_words_comes_first_though_no_message_has_both(history):
    rows = history.json("search", "series", "redirects", "--sessions")
    assert [(row["session"], row["hits"]) for row in rows] == [("about", 3), ("noisy", 30)]
    assert rows[0]["title"] == "Old series pages give a 404."
    assert rows[0]["time"] == next(
        r["time"] for r in history.json("log") if r["session"] == "about"
    )
    assert "ccarchive show about --line" in history.out("search", "series redirect", "--sessions")


def test_a_word_that_no_session_has_is_named(history):
    (row,) = history.json("search", "water", "cactus", "--sessions")
    assert (row["session"], row["missing"]) == ("other", ["cactus"])
    assert "No match" in history.out("search", "cactus", "--sessions")


def test_filters_apply_to_the_ranking(history):
    found = Archive.open(history.home).search_sessions(Query("series", roles=("tool",)))
    assert [match.session for match in found] == ["noisy"]


def test_a_terminal_groups_hits_by_session(history):
    screen = on_a_terminal(history, "search", "series", "--limit", "4")
    assert screen.count("Tidy the build.") == 1
    assert "noisy  Tidy the build. · 2 hits" in screen


def test_a_terminal_lets_the_user_pick_among_sessions(machine):
    for name in ("twin-a", "twin-b"):
        machine.session(name).turn(f"I am {name}", f"Reply of {name}")
    machine.run("snapshot", "--all")
    assert "Reply of twin-a" in on_a_terminal(machine, "show", "twin@now", typed="2\n")


def test_a_cleared_tool_result_counts_as_removed(machine):
    session = machine.session()
    line = session.tool("Bash", {"command": "ls"}, "walrus cleared")
    machine.run("snapshot")
    assert machine.json("search", "walrus", "--removed") == []
    cleared = {"clearedAttachmentUUIDs": [session.uuids[line]]}
    session.record(type="system", subtype="microcompact_boundary", microcompactMetadata=cleared)
    assert [row["line"] for row in machine.json("diff")["removed"]] == [line]
    assert [hit["line"] for hit in machine.json("search", "walrus", "--removed")] == [line]


def test_a_paste_is_found_but_not_as_the_users_words(machine):
    machine.session().turn('Fix this.\n<pasted_content id="1">\nwalrus failed\n</pasted_content>')
    machine.run("snapshot")
    assert len(machine.json("search", "walrus")) == 1
    assert machine.json("search", "walrus", "--role", "user") == []


def test_a_fork_with_new_uuids_counts_once(machine):
    parent, child = machine.session(), machine.session()
    line = parent.user("The kiwi contract is confidential.")
    origin = {"sessionId": parent.id, "messageUuid": parent.uuids[line]}
    child.user("The kiwi contract is confidential.", forkedFrom=origin)
    machine.run("snapshot", "--all")
    assert len(machine.json("search", "kiwi")) == 1


def test_dropping_a_session_leaves_no_word_of_it_and_all_of_the_others(machine, monkeypatch):
    monkeypatch.setattr(database, "VOLUME_SIZE", 8)
    for name in ("before", "secret", "after"):
        session = machine.session(name)
        for number in range(7):
            session.turn(f"walrus q{name}q{number}", f"walrus z{name}z.camelCase")
    machine.run("snapshot", "--all")
    archive = Archive.open(machine.home)
    everything = Query("walrus", limit=100)
    assert len(archive.search(everything)) == 42
    index = machine.home / "cache" / "search.sqlite"
    assert b"secretz" in index.read_bytes()
    database.drop(archive.home, ["secret"])
    assert str(index) not in holders(machine.home / "cache", "secret")
    assert len(archive.search(everything, refresh=False)) == 28
    assert len(archive.search(everything)) == 42


def test_workers_and_rounds_give_the_same_index(history, monkeypatch):
    archive, everything = Archive.open(history.home), Query("series", limit=100)
    expected = archive.search(everything)
    database.discard(archive.home)
    monkeypatch.setattr(updating, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(updating, "_ROUND_SESSIONS", 2)
    assert archive.search(everything) == expected != []


def test_a_query_waits_for_no_lock(history):
    archive = Archive.open(history.home)
    archive.search("series")
    with archive.home.lock("index"), archive.home.lock("cache"):
        assert "about" in history.out("search", "router")
