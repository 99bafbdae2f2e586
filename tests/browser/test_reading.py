from datetime import UTC, datetime

import pytest
from textual import events

from ccarchive.browser import window
from ccarchive.store import frames

RULE = "Never write to the billing database."


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn("Add the importer", "Which database may I use?")
    made.turn(RULE, "Understood.")
    made.tool("Bash", {"command": "seq 100"}, "\n".join(f"row {n}" for n in range(1, 101)))
    made.compact("An importer is being added.")
    made.turn("Now the totals", "They are **added**.")
    machine.run("snapshot", made.path)
    return made


@pytest.fixture
def long_session(machine, monkeypatch):
    """Twelve snapshots of ten turns, an hour apart. The browser holds a fraction of it."""
    monkeypatch.setattr(window, "_RADIUS", 24)
    monkeypatch.setattr(window, "_MARGIN", 10)
    made = machine.session()
    for hour in range(12):
        made.time = datetime(2025, 3, 1, hour).astimezone(UTC)
        for number in range(10):
            made.turn(f"prompt {hour * 10 + number}.", f"reply {hour * 10 + number}.")
        machine.run("snapshot", made.path)
    return made


def test_a_lost_decision_leads_to_its_source_and_can_be_copied_and_pinned(machine, session, browse):
    @browse
    async def _(user):
        await user.press("enter")
        await user.is_at("They are added.")
        await user.press("2")
        await user.sees(RULE)
        await user.press("tab", "c", "p")
        assert user.app.clipboard == RULE
        await user.sees("Pinned for this session")
        assert [(p["text"], p["session"]) for p in machine.json("pin", "list")] == [
            (RULE, session.id)
        ]
        await user.press("enter")
        await user.is_at(RULE)
        assert "Which database may I use?" in user.screen
        await user.press("p")
        await user.sees("Unpinned")
        assert machine.json("pin", "list") == []
        await user.press("escape")
        await user.sees("1 compaction")


def test_the_mouse_chooses_unfolds_and_scrolls(session, browse):
    @browse
    async def _(user):
        await user.click("Add the importer")
        await user.click("2 Compactions")
        await user.sees(RULE)
        await user.click(RULE)
        await user.is_at(RULE)
        await user.click("seq 100")
        await user.is_at("enter unfolds it")
        await user.click("seq 100")
        assert "row 100" not in user.screen
        feed = user.app.screen.query_one("Feed")
        for _ in range(30):
            feed.post_message(events.MouseScrollDown(feed, 5, 5, 0, 0, 0, False, False, False))
        await user.sees("row 100")
        await user.click("Copy")
        assert user.app.clipboard == "seq 100"


def test_every_key_is_in_the_footer_or_behind_the_question_mark(session, browse):
    @browse
    async def _(user):
        await user.press("enter")
        await user.sees("c Copy p Pin w Restore file r Resume / Find ? Keys esc Back")
        await user.press("question_mark")
        await user.sees("q Quit")
        assert "Close" in user.screen


def test_searching_a_session_reaches_into_its_subagents(machine, session, browse):
    session.subagent("a1").turn("Look at the parser", "The quokka module parses it.")
    machine.run("snapshot", session.path)

    @browse
    async def _(user):
        await user.press("enter", "slash", *"quokka", "enter")
        await user.sees("1 message with quokka")
        await user.press("enter")
        await user.is_at("The quokka module parses it.")
        await user.press("r")
        await user.sees("A subagent cannot be resumed")


def test_a_long_session_opens_from_its_end_alone(long_session, browse, monkeypatch):
    starts, read_range = [], frames.read_range

    def watched(repository, listed, start, end):
        starts.append(start)
        return read_range(repository, listed, start, end)

    monkeypatch.setattr(frames, "read_range", watched)

    @browse
    async def _(user):
        await user.press("enter")
        await user.is_at("reply 119.")

    assert min(starts) > len(long_session.bytes) * 0.7


def test_moving_through_a_long_session_skips_nothing(long_session, browse):
    @browse
    async def _(user):
        await user.press("enter", "home")
        for number in range(14):
            await user.is_at(f"prompt {number}.")
            await user.press("down", "j")
        for number in range(14, 2, -1):
            await user.is_at(f"prompt {number}.")
            await user.press("N")
        await user.press("t", *"07:00", "enter")
        await user.is_at("prompt 70.")
        await user.press("t", *"201", "enter")
        await user.is_at("prompt 100.")
        await user.press("t", *"tea", "enter")
        await user.sees("Cannot read 'tea' as a time")
        await user.press("end")
        await user.is_at("reply 119.")


def test_resuming_from_a_message_leaves_out_what_followed(session, browse):
    @browse
    async def app(user):
        await user.press("enter", "home", "down", "r")
        await user.sees("go on from after line 2")
        await user.press("escape")
        assert len(list(session.path.parent.glob("*.jsonl"))) == 1
        await user.press("r")
        await user.sees("Start Claude Code")
        await user.pilot.press("enter")
        await user.until(lambda: user.app.return_value)

    copy = session.path.with_stem(app.return_value.session).read_text("utf-8")
    assert "Which database" in copy and RULE not in copy


def test_a_full_context_offers_an_earlier_turn(machine, browse):
    made = machine.session()
    made.turn("small", tokens=1000)
    made.turn("huge", tokens=195_000)
    made.compact()
    machine.run("snapshot", made.path)

    @browse
    async def _(user):
        await user.press("enter", "2")
        await user.sees("Compaction 1")
        await user.press("r")
        await user.sees("too full")
        await user.press("enter")
        await user.sees("go on from after line 2")
        await user.press("down", "enter")
        await user.sees("To go on, run")
        assert "claude --resume" in user.app.clipboard


def test_a_session_that_is_forgotten_meanwhile_gives_a_message(machine, session, browse):
    @browse
    async def _(user):
        await user.sees("1 session in project ↑↓")
        machine.run("forget", session.id, "--yes")
        await user.press("enter")
        await user.until(lambda: user.app.screen.query("Toast.-error"))


@pytest.fixture
def script(machine):
    """A file that a session wrote and then edited, and that is gone."""
    made, path = machine.session(), machine.project / "report.py"
    made.user("Write the report script")
    written = {"type": "create", "filePath": str(path), "content": "total = 1\n"}
    made.tool("Write", {"file_path": str(path), "content": "total = 1\n"}, details=written)
    made.user("Double the total")
    edit = {"file_path": str(path), "old_string": "1", "new_string": "2"}
    edited = {"filePath": str(path), "oldString": "1", "newString": "2"}
    made.tool("Edit", edit, details=edited | {"originalFile": "total = 1\n"})
    machine.run("snapshot", made.path)
    return path


def test_a_files_versions_lead_to_their_edits_and_can_be_restored(script, browse):
    @browse
    async def _(user):
        await user.press("enter", "3")
        await user.sees("report.py · 2 changes · gone from disk")
        await user.sees("2 versions")
        assert user.screen.rindex("Double the total") < user.screen.rindex("Write the report")
        await user.press("tab", "enter")
        await user.is_at("- 1 + 2")
        await user.press("escape", "tab", "down", "w")
        await user.sees("Restored")
        assert script.read_text() == "total = 1\n"


def test_restoring_overwrites_nothing_unasked(script, browse):
    script.write_bytes(b"my own work\n")

    @browse
    async def _(user):
        await user.press("enter", "w")
        await user.sees("Another version is on disk")
        await user.press("enter")
        await user.sees("Restored")
        assert script.read_text() == "my own work\n"
        assert script.with_name("report.restored-2.py").read_text() == "total = 2\n"
        await user.press("up", "up", "w")
        await user.sees("Overwrite the file")
        await user.press("down", "enter")
        await user.until(lambda: script.read_text() == "total = 1\n")
