import json
import time

import pytest

from ccarchive.base.home import Home
from ccarchive.store import documents
from ccarchive.store.repository import Repository
from tests.memory.handoff.test_building import SUMMARY

INTERACTIVE = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Write a parser for the invoices")
    (installed.project / "parser.py").write_text("pass\n")
    made.tool("Write", {"file_path": str(installed.project / "parser.py"), "content": "pass\n"})
    return made


def start(machine, env=INTERACTIVE, source="clear", project=None):
    """What the user and the model are told."""
    reply = machine.hook("SessionStart", machine.session(project=project), env, source=source)
    given = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
    return reply.get("systemMessage", ""), given


def test_the_next_fresh_session_gets_it_once_checked_at_that_moment(installed, session):
    assert "Write a parser" in installed.out("handoff")
    (installed.project / "parser.py").write_text("changed\n")
    told, given = start(installed, source="startup")
    assert "Changed or missing since: parser.py" in told
    assert "changed-file: parser.py" in given
    assert "Write a parser" in given
    assert start(installed) == ("", "")


def test_it_waits_through_other_projects_and_headless_or_resumed_sessions(installed, session):
    installed.run("handoff")
    (other := installed.root / "project-2").mkdir()
    assert start(installed, project=other) == ("", "")
    assert start(installed, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ("", "")
    for source in ("resume", "fork", "compact"):
        assert start(installed, source=source)[1] == ""
    assert "Write a parser" in start(installed)[1]


def test_it_expires(installed, session):
    installed.run("handoff")
    installed.run("config", "set", "handoff.hours", "0.000001")
    assert start(installed) == ("", "")


def test_printing_it_leaves_none_waiting(installed, session):
    installed.run("handoff", "-o", "-")
    assert start(installed) == ("", "")


def test_the_users_edits_are_delivered_within_the_clients_limit(installed, session):
    installed.run("handoff", "-o", path := installed.project / "handoff.json")
    edits = {"nextAction": "Ask Mira", "decisions": [f"Rule {n} {'🎉' * 90}" for n in range(200)]}
    path.write_text(json.dumps(json.loads(path.read_text()) | edits))
    given = start(installed)[1]
    assert "Next action: Ask Mira" in given
    assert "more items did not fit" in given
    assert len(given.encode("utf-16-le")) // 2 < 10_000


def test_a_file_that_the_user_broke_is_named_and_can_be_mended(installed, session):
    installed.run("handoff", "-o", path := installed.project / "handoff.json")
    sound = path.read_text()
    path.write_text(json.dumps(json.loads(sound) | {"version": 2}))
    told, given = start(installed)
    assert "version must be the number 1" in told
    assert given == ""
    path.write_text(sound)
    assert "Write a parser" in start(installed)[1]


def test_a_forgotten_session_leaves_no_handoff(installed, session):
    installed.run("handoff")
    installed.run("forget", session.id, "--yes")
    assert start(installed)[1] == ""


def test_the_summary_goes_along_without_its_old_requests_and_orders(installed, session):
    session.compact(SUMMARY)
    installed.run("handoff")
    given = start(installed)[1]
    assert "Profiling the serialiser." in given
    assert "Delete the old branch" not in given
    assert "Please continue" not in given


def successor(machine):
    """A session that was given the waiting handoff, which Claude Code writes down at its top."""
    made = machine.session()
    attachment = {"type": "hook_additional_context", "content": [start(machine)[1]]}
    made.record(type="attachment", attachment=attachment)
    made.turn("continue")
    return made


def after_compaction(machine, session):
    machine.hook("PreCompact", session, trigger="manual")
    reply = machine.hook("SessionStart", session, source="compact")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_words_pins_and_edits_come_back_after_the_next_sessions_compaction(installed, session):
    session.turn("Never use floats for money.")
    session.turn("Always use tabs.")
    installed.run("pin", "--session", session.id, "The port is 48151")
    installed.run("handoff", "-o", path := installed.project / "handoff.json")
    path.write_text(path.read_text().replace("use tabs", "use spaces"))
    second = successor(installed)
    installed.run("handoff", second.id)
    assert installed.json("handoff", second.id, "-o", "-")["goal"]["text"].startswith("Write a")
    for later in (second, successor(installed)):
        given = after_compaction(installed, later)
        assert f'of {session.id[:8]}: "Never use floats for money."' in given
        assert "48151" in given
        assert "use spaces" in given
        assert "tabs" not in given
    installed.run("forget", session.id, "--yes")
    assert "floats" not in after_compaction(installed, second)


def test_a_handoff_that_the_first_release_left_waiting_is_delivered(installed, session):
    record = {
        "version": 1,
        "session": session.id,
        "goal": {"text": "Parse the invoices", "line": 1},
        "decisions": [{"text": "Go with B", "line": 5, "asked": "A or B?"}],
        "pendingDecisions": [],
        "nextAction": None,
        "files": [],
        "testEvidence": [],
    }
    project = [str(installed.project), "", str(installed.project)]
    waiting = {"id": "ab", "time": time.time(), "project": project, "record": record}
    document = {"waiting": waiting | {"file": None, "automatic": False}, "taken": []}
    repository = Repository(Home(str(installed.home)))
    with repository.writing(session.id):
        documents.write(repository, "handoffs", session.id, document)
    given = start(installed)[1]
    assert "Parse the invoices" in given
    assert 'answering "A or B?": "Go with B"' in given
