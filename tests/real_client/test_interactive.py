import os
import re
import shutil
import time

import pytest

from ccarchive.hooks.notice import NOTICE
from tests.real_client.api import reply, tool
from tests.real_client.lab import FULL, NEARLY_FULL, commands

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

GOAL = "Build the MK_parser and never touch the database"
STUCK = "Context limit reached"


def begin(lab, **settings):
    for key, value in settings.items():
        lab.run("config", "set", key.replace("_", "."), value)
    terminal = lab.open_terminal()
    write = tool("Write", file_path=str(lab.project / "parser.py"), content="pass\n")
    terminal.say(GOAL, reply(write), reply("MK_one"))
    terminal.say("Add the lexer too", reply("MK_two"))
    return terminal


def assert_explained(terminal, reason):
    """The reason and both ways out stand just above the client's own dead end."""
    terminal.wait_for(STUCK)
    advice = terminal.words.rpartition(STUCK)[0].rpartition("❯")[2]
    assert reason in advice, terminal.screen
    assert "/clear for a fresh session" in advice
    assert "/compact to compact anyway" in advice
    assert not terminal.lab.api.of_kind("compact")


def test_one_line_follows_each_compaction_and_by_default_none_is_refused(lab):
    terminal = begin(lab)
    terminal.enter("/compact")
    terminal.wait_for(NOTICE)
    terminal.wait_until_idle()
    assert re.search(rf'{NOTICE}\n +Gave back \d things? you said: "Build .*"\n', terminal.screen)
    assert any(line.endswith(f"says: {NOTICE}") for line in terminal.screen.splitlines())
    terminal.say("Go on", reply("MK_three"))
    terminal.say("Fill it", reply("MK_four", tokens=FULL))
    terminal.say("Go further", reply("MK_five"))
    assert "MK_summary2" in lab.api.last.markers
    assert terminal.words.rpartition("MK_four")[2].count(NOTICE) == 1
    assert NOTICE not in lab.api.last.text


def test_compacting_an_empty_session_raises_no_alarm(lab):
    terminal = lab.open_terminal()
    terminal.enter("/compact")
    terminal.wait_for("Not enough messages")
    terminal.enter("/clear")
    terminal.until(lambda: "Not enough messages" not in terminal.words)
    terminal.say("Hello", reply("MK_one"))
    assert "ccarchive" not in terminal.words


def test_from_a_full_context_through_clear_to_the_handoff(lab):
    terminal = begin(lab, guard_mode="handoff")
    assert "ccarchive" not in terminal.words
    terminal.say("Fill it", reply("MK_three. Shall I use tabs or spaces?", tokens=FULL))
    terminal.wait_for("will be refused")
    terminal.enter("Now write the printer")
    assert_explained(terminal, "guard.mode is handoff")
    terminal.enter("/clear")
    terminal.wait_for("gave this session the handoff")
    terminal.say("Where were we", reply("MK_four"))
    sent = lab.api.last.text
    assert sent.count("This is a handoff") == 1
    assert re.search(rf"Goal \(line \d+\): {GOAL}", sent)
    assert re.search(r"Next action \(line \d+\): Now write the printer", sent)
    assert re.search(r"NOT decided or approved \(line \d+\): [^\\]*tabs or spaces", sent)
    assert "Unchanged: parser.py" in sent
    assert re.search(r"last report \(line \d+\): MK_three", sent)
    terminal.enter("/clear")
    terminal.until(lambda: "MK_four" not in terminal.words)
    terminal.say("Something new", reply("MK_five"))
    assert "This is a handoff" not in lab.api.last.text


def test_a_refusal_in_mid_turn_is_explained_and_compact_gets_past_it(lab):
    terminal = begin(lab, guard_mode="handoff")
    terminal.enter("Fill it", reply(tool("Bash", command="exit 3"), tokens=FULL))
    assert_explained(terminal, "guard.mode is handoff")
    terminal.enter("/compact")
    terminal.wait_for(NOTICE)
    terminal.wait_until_idle()
    terminal.say("Go on", reply("MK_three"))
    assert "MK_summary1" in lab.api.last.markers
    terminal.enter("/clear")
    terminal.until(lambda: "MK_three" not in terminal.words)
    terminal.say("Something new", reply("MK_four"))
    assert "handoff" not in lab.api.last.text


def test_busy_refuses_until_the_notes_have_rested(lab):
    notes = lab.project / "notes.md"
    notes.write_text("in progress")
    terminal = begin(lab, guard_paths="*.md", guard_mode="busy")
    terminal.say("Fill it", reply(*commands(1), tokens=NEARLY_FULL), reply("MK_three", tokens=FULL))
    terminal.wait_for("was refused")
    terminal.enter("Go on")
    assert_explained(terminal, "notes.md changed in the last 10 minutes")
    os.utime(notes, (time.time() - 3600,) * 2)
    terminal.say("Try again", reply("MK_four"))
    assert "MK_summary1" in lab.api.last.markers


def test_unsaved_refuses_until_the_spec_is_written(lab):
    terminal = begin(lab, guard_paths="SPEC.md", guard_mode="unsaved")
    terminal.say("Fill it", reply("MK_three", tokens=FULL))
    terminal.enter("Go on")
    assert_explained(terminal, "no file matching SPEC.md has changed")
    (lab.project / "SPEC.md").write_text("the plan")
    terminal.say("Try again", reply("MK_four"))
    assert "MK_summary1" in lab.api.last.markers


def test_the_guard_never_refuses_a_headless_client(lab):
    lab.run("config", "set", "guard.mode", "handoff")
    lab.env["CLAUDE_CODE_ENTRYPOINT"] = "cli"  # as inherited from an interactive session's shell
    lab.start()
    lab.work(1)
    lab.say("MK_filling", reply("MK_filled", tokens=FULL))
    lab.say("MK_after")
    assert "MK_summary1" in lab.api.last.markers


def test_each_prompt_carries_the_local_time(lab):
    lab.env["TZ"] = "JST-9"
    terminal = begin(lab, timestamps="true")
    stamp = r"local time is \w+ \d{4}-\d\d-\d\d \d\d:\d\d:\d\d JST \(UTC\+09:00\)"
    assert len(re.findall(stamp, lab.api.last.text)) == 2
    assert "local time" not in terminal.words


def test_on_the_default_model_the_guard_warns_before_it_refuses(default_lab):
    terminal = begin(default_lab, guard_mode="handoff")
    terminal.say("Work", reply("MK_three", tokens=250_000))
    assert "ccarchive" not in terminal.words
    terminal.say("Work more", reply("MK_four", tokens=330_000))
    terminal.wait_for("330k of 400k tokens. Automatic compaction will be refused")
    terminal.say("Fill it", reply("MK_five", tokens=default_lab.full))
    terminal.say("Go on", reply("MK_six"))
    terminal.wait_for("was refused")
    assert not default_lab.api.of_kind("compact")


def test_a_rule_outlasts_two_handoffs_and_the_compactions_after_them(default_lab):
    lab = default_lab
    terminal = begin(lab)
    for number in (1, 2):
        lab.run("handoff")
        terminal.enter("/clear")
        terminal.until(lambda: "MK_" not in terminal.words and "the handoff" in terminal.words)
        terminal.say("Go on", reply(f"MK_three{number}"))
        assert GOAL in lab.api.last.text
        terminal.say("Continue", reply(f"MK_four{number}", tokens=lab.full))
        terminal.say("Go further", reply(f"MK_five{number}"))
        assert f"MK_summary{number}" in lab.api.last.markers
        assert "This is a handoff" not in lab.api.last.text
        assert lab.api.last.text.count(GOAL) == 1
