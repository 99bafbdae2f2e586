import json
import subprocess

import pytest

from ccarchive.hooks.notice import NOTICE
from tests.support.cleanup import write
from tests.support.machine import in_shell
from tests.support.platforms import needs_shell

EVENTS = ["SessionStart", "PreCompact", "PostCompact", "SessionEnd"]


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Write the parser")
    return made


def archived_without_the_live_file(machine, session):
    machine.settle()
    session.path.unlink()
    return machine.restored(machine.json("log", session.id)[-1]["id"])


def run_hook(machine, event, given):
    line = in_shell(machine.hook_command(event))
    return subprocess.run(line, input=given, env=machine.env, capture_output=True, timeout=60)


@pytest.mark.parametrize("trigger", ["manual", "auto"])
def test_pre_compact_archives_and_prints_nothing(installed, session, trigger):
    live = session.bytes
    given = installed.payload("PreCompact", session, trigger=trigger).encode()
    result = run_hook(installed, "PreCompact", given)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert archived_without_the_live_file(installed, session) == live


@pytest.mark.parametrize("hint", ["", None, "{config}/projects/-old/{id}.jsonl", "{earlier}"])
def test_the_transcript_is_found_whatever_path_the_client_gives(installed, session, hint):
    earlier = installed.session()
    earlier.turn("Another session")
    live = session.bytes
    path = hint and hint.format(config=installed.config, id=session.id, earlier=earlier.path)
    installed.hook("PreCompact", session, trigger="manual", transcript_path=path)
    assert archived_without_the_live_file(installed, session) == live


def test_a_path_may_start_with_a_tilde(installed, session):
    live = session.bytes
    session.path = session.path.rename(installed.root / "home" / session.path.name)
    installed.hook("PreCompact", session, trigger="manual", transcript_path=f"~/{session.id}.jsonl")
    assert archived_without_the_live_file(installed, session) == live


def test_standard_input_may_stay_open(installed, session):
    live, line = session.bytes, in_shell(installed.hook_command("PreCompact"))
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=installed.env, text=True) as hook:
        hook.stdin.write(installed.payload("PreCompact", session, trigger="manual"))
        hook.stdin.flush()
        assert hook.wait(60) == 0
    assert archived_without_the_live_file(installed, session) == live


def test_a_compaction_written_after_the_last_hook_is_archived(installed, session):
    installed.hook("PreCompact", session, trigger="manual")
    assert installed.hook("PostCompact", session, trigger="manual") == {}
    before = session.compact()
    live = session.bytes
    assert archived_without_the_live_file(installed, session) == live
    assert installed.restored(f"{session.id}@1:pre") == before


def test_the_end_of_a_session_is_archived(installed, session):
    live = session.bytes
    assert installed.hook("SessionEnd", session, reason="other") == {}
    assert archived_without_the_live_file(installed, session) == live


@pytest.mark.parametrize(
    "given", [b"", b"\xff\x00{", b"[]", b'{"a":' * 5000 + b"}", b"{}"], ids=range(5)
)
def test_garbage_blocks_nothing(installed, given):
    result = run_hook(installed, "PreCompact", given)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


@pytest.mark.parametrize("event", EVENTS)
def test_fields_of_the_wrong_type_block_nothing(installed, event):
    fields = dict.fromkeys(["session_id", "transcript_path", "cwd", "trigger", "tool_calls"], (1,))
    result = run_hook(installed, event, json.dumps(fields | {"hook_event_name": event}).encode())
    assert result.returncode in (0, 1)
    assert b"block" not in result.stdout
    assert b"Traceback" not in result.stderr


@needs_shell
def test_a_python_that_exits_2_does_not_block(installed, session):
    broken = installed.hook_command("PreCompact").replace(" -m ", " --no-such-option -m ")
    assert (
        installed.hook(
            "PreCompact", session, command=broken, env={"PATH": "/usr/bin:/bin"}, status=1
        )
        == {}
    )


def test_a_failure_is_told_after_the_compaction_and_once_at_the_next_start(installed, session):
    session.path.unlink()
    assert installed.hook("PreCompact", session, trigger="auto", status=1) == {}
    told = installed.hook("SessionStart", session, source="compact")["systemMessage"]
    assert "not archived. No transcript was found" in told
    told = installed.hook("SessionStart", installed.session(), source="startup")["systemMessage"]
    assert "PreCompact failed" in told
    assert installed.hook("SessionStart", installed.session(), source="startup") == {}


def test_an_archive_that_cannot_be_written_is_told(installed, session):
    (installed.root / "file").touch()
    env = {"CCARCHIVE_HOME": str(installed.root / "file" / "archive")}
    installed.hook("PreCompact", session, env, trigger="manual", status=1)
    for source in ("compact", "startup"):
        told = installed.hook("SessionStart", session, env, source=source)["systemMessage"]
        assert "archived. " in told and str(installed.root / "file") in told


def test_the_notice_is_for_the_user_only_and_not_for_excluded_projects(installed, session):
    installed.run("config", "set", "recall", "pins")
    live = session.bytes
    assert installed.hook("SessionStart", session, source="compact") == {"systemMessage": NOTICE}
    assert installed.git("for-each-ref").count(session.id) == 1
    assert installed.restored(session.id) == live
    installed.run("config", "set", "exclude", installed.project)
    assert installed.hook("SessionStart", session, source="compact") == {}


def test_compact_before_the_first_prompt_is_a_failure_only_if_it_compacts(installed):
    empty = installed.session()
    installed.hook("SessionStart", empty, source="startup")
    assert installed.hook("PreCompact", empty, trigger="manual") == {}
    assert installed.hook("SessionStart", installed.session(), source="startup") == {}
    told = installed.hook("SessionStart", empty, source="compact")["systemMessage"]
    assert "not archived" in told


def test_a_session_begun_in_an_excluded_project_is_not_called_archived(installed):
    private = installed.session(project=installed.root / "private")
    private.turn("hello")
    installed.run("config", "add", "exclude", "private")
    elsewhere = str(installed.project)
    installed.hook("PreCompact", private, trigger="manual", cwd=elsewhere)
    assert installed.hook("SessionStart", private, source="compact", cwd=elsewhere) == {}
    assert installed.git("for-each-ref") == ""


def test_turns_since_a_summary_that_was_made_ahead_are_archived_before_the_notice(
    installed, session
):
    installed.hook("PreCompact", session, trigger="auto")
    session.turn("Many turns later")
    assert NOTICE in installed.hook("SessionStart", session, source="compact")["systemMessage"]
    live = session.bytes
    assert archived_without_the_live_file(installed, session) == live


def test_a_session_leaves_no_state_behind(installed, session):
    installed.hook("SessionStart", session, source="startup")
    installed.hook("PreCompact", session, trigger="manual")
    assert len(list((installed.home / "state" / "sessions").iterdir())) == 1
    installed.hook("SessionEnd", session, reason="other")
    assert list((installed.home / "state" / "sessions").iterdir()) == []


def test_rows_of_bookkeeping_after_pre_compact_make_no_snapshot_of_their_own(installed, session):
    installed.hook("PreCompact", session, trigger="manual")
    tips = installed.git("for-each-ref")
    session.raw(b'{"type":"last-prompt","lastPrompt":"Write the parser"}\n')
    assert NOTICE in installed.hook("SessionStart", session, source="compact")["systemMessage"]
    assert installed.git("for-each-ref") == tips


def test_a_task_list_named_only_in_the_environment_is_archived(installed, session):
    write(installed.config / "tasks" / "my-list" / "1.json", "{}")
    env = {"CLAUDE_CODE_TASK_LIST_ID": "my-list", "CLAUDE_CODE_SESSION_ID": session.id}
    installed.hook("PreCompact", session, env, trigger="manual")
    installed.run("restore", session.id, "-o", installed.root / "out" / "s.jsonl")
    assert (installed.root / "out" / "s" / "task-lists" / "my-list" / "1.json").exists()
