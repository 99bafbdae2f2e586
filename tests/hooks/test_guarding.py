import json
import os
import time

import pytest

INTERACTIVE = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Write the parser")
    return made


@pytest.fixture
def guarded(installed):
    installed.run("config", "set", "guard.mode", "handoff")
    return installed


def refusal(machine, session, env=INTERACTIVE, **fields):
    reply = machine.hook("PreCompact", session, env, **{"trigger": "auto"} | fields)
    assert not reply or reply["decision"] == "block"
    return reply.get("reason", "")


def told(machine, event, session, **fields):
    return machine.hook(event, session, INTERACTIVE, **fields).get("systemMessage", "")


def test_by_default_nothing_is_refused(installed, session):
    assert not refusal(installed, session)


def test_the_snapshot_is_taken_although_the_compaction_is_refused(guarded, session):
    live = session.bytes
    assert "guard.mode is handoff" in refusal(guarded, session)
    session.path.unlink()
    assert guarded.restored(session.id) == live


def test_manual_headless_and_subagent_compactions_pass(guarded, session):
    assert not refusal(guarded, session, trigger="manual")
    assert not refusal(guarded, session, agent_id="a1")
    assert not refusal(guarded, session, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert not refusal(guarded, session, {})


def test_an_excluded_project_is_neither_warned_nor_refused(guarded, session):
    guarded.run("config", "set", "exclude", guarded.project)
    session.turn("More", tokens=190_000)
    assert not told(guarded, "UserPromptSubmit", session, prompt="Go on")
    assert not refusal(guarded, session)


@pytest.mark.parametrize("pattern", ["notes", "notes/**/*.md", "**/plan.md"])
@pytest.mark.parametrize("mode", ["busy", "unsaved"])
def test_watched_files_decide(installed, session, mode, pattern):
    installed.run("config", "set", "guard.paths", pattern)
    installed.run("config", "set", "guard.mode", mode)
    plan = installed.project / "notes" / "today" / "plan.md"
    plan.parent.mkdir(parents=True)
    plan.touch()
    assert bool(refusal(installed, session)) == (mode == "busy")
    os.utime(plan, (time.time() - 11 * 60,) * 2)
    assert bool(refusal(installed, session)) == (mode == "unsaved")


def test_an_error_in_the_guard_lets_the_compaction_through(installed, session):
    installed.run("config", "set", "guard.paths", "SPEC.md")
    installed.run("config", "set", "guard.mode", "unsaved")
    assert not refusal(installed, session, cwd=str(installed.root / "gone"), status=1)
    (installed.home / "config.toml").write_text('[guard]\nmode = "handoff"\nminutes = "soon"\n')
    assert not refusal(installed, session)


def test_the_warning_comes_early_and_again_only_as_the_context_grows(guarded, session):
    for tokens, warned in ((100_000, False), (145_000, True), (150_000, False), (156_000, True)):
        session.turn("More", tokens=tokens)
        message = told(guarded, "Stop", session)
        assert all(word in message for word in ("will be", "/clear", "/compact")) == warned


def test_a_large_window_is_remembered_for_the_prompt_hook(guarded, session):
    session.turn("More", tokens=190_000)
    assert not told(guarded, "Stop", session, context_window={"context_window_size": 1_000_000})
    assert not told(guarded, "UserPromptSubmit", session, prompt="Go on")


def test_a_prompt_or_result_that_fills_the_context_is_warned_of(guarded, session):
    session.turn("More", tokens=130_000)
    assert "will be refused" in told(guarded, "UserPromptSubmit", session, prompt="word " * 40_000)
    calls = [{"tool_use_id": "toolu_1", "tool_response": "word " * 40_000}]
    assert "will be refused" in told(guarded, "PostToolBatch", session, tool_calls=calls)


def test_after_a_refusal_every_prompt_says_why_until_the_user_compacts(guarded, session):
    assert refusal(guarded, session)
    for _ in range(2):
        assert "was refused" in told(guarded, "UserPromptSubmit", session, prompt="Go on")
    guarded.hook("PostCompact", session, INTERACTIVE, trigger="manual")
    session.compact()
    assert not told(guarded, "UserPromptSubmit", session, prompt="Go on")
    assert not told(guarded, "SessionStart", guarded.session(), source="clear")


def test_the_handoff_covers_the_work_since_the_refusal(guarded, session):
    assert refusal(guarded, session)
    session.user("Now write the printer")
    guarded.hook("SessionEnd", session, INTERACTIVE, reason="clear")
    reply = guarded.hook("SessionStart", guarded.session(), INTERACTIVE, source="clear")
    assert "Now write the printer" in reply["hookSpecificOutput"]["additionalContext"]


def reply_of(session, model, tokens):
    message = {"role": "assistant", "model": model, "usage": {"input_tokens": tokens}}
    session.record(type="assistant", message=message | {"content": "Done."})


def test_on_the_default_model_the_warning_comes_ahead_of_its_compaction_near_400k(guarded, session):
    reply_of(session, "claude-opus-5-6", 190_000)
    assert not told(guarded, "UserPromptSubmit", session, prompt="Go on")
    reply_of(session, "claude-opus-5-6", 320_000)
    large = {"context_window_size": 1_000_000}
    assert "320k of 400k" in told(guarded, "Stop", session, context_window=large)


def test_the_window_set_for_one_model_is_the_one_warned_of(guarded, session):
    path = guarded.config / "settings.json"
    own = {"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 200_000}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | own))
    reply_of(session, "claude-opus-5-6", 150_000)
    large = {"context_window_size": 1_000_000}
    assert "150k of 200k" in told(guarded, "Stop", session, context_window=large)


def test_a_window_is_not_remembered_past_a_change_of_model(guarded, session):
    reply_of(session, "claude-opus-5-6", 150_000)
    assert not told(guarded, "Stop", session, context_window={"context_window_size": 1_000_000})
    reply_of(session, "claude-sonnet-4-6", 151_000)
    assert "151k of 200k" in told(guarded, "UserPromptSubmit", session, prompt="Go on")


@pytest.mark.parametrize("entry", ["claude-vscode", "claude-desktop"])
def test_the_editor_and_the_app_are_guarded_and_get_the_handoff(guarded, session, entry):
    env = {"CLAUDE_CODE_ENTRYPOINT": entry}
    assert not refusal(guarded, session, env | {"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    assert refusal(guarded, session, env)
    reply = guarded.hook("SessionStart", guarded.session(), env, source="clear")
    assert "Write the parser" in reply["hookSpecificOutput"]["additionalContext"]
