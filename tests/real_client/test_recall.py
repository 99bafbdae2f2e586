"""A rule that the summary drops is in the very first request after it, with nothing set."""

import pytest

from tests.real_client.api import reply, tool
from tests.real_client.lab import commands

RULE = "Never use floats for money."


def begin(lab):
    lab.start()
    lab.say(RULE)
    lab.work(1)


def manual(lab):
    lab.say("/compact")
    lab.say("MK_after")


def automatic(lab):
    lab.say("MK_filling", reply("MK_filled", tokens=lab.full))
    lab.say("MK_after")


def in_mid_turn(lab):
    lab.say("MK_go", reply(*commands(2), tokens=lab.full), reply(*commands(3)), reply("MK_done"))


def forced_by_the_api(lab):
    too_long = reply(error="prompt is too long: 1000100 tokens > 1000000 maximum")
    lab.say("MK_go", too_long, reply("MK_done"))


def first_after(lab, summary):
    return next(r for r in lab.api.of_kind("main") if f"MK_summary{summary}" in r.markers)


def test_after_each_kind_of_compaction_and_still_after_the_fourth(each_lab):
    lab = each_lab
    lab.run("pin", "MK_pinned 日本語")
    begin(lab)
    assert "MK_pinned" not in lab.api.last.markers
    for number, compact in enumerate([manual, automatic, in_mid_turn, forced_by_the_api], 1):
        compact(lab)
        lab.work(10 + number)
        for request in (first_after(lab, number), lab.api.last):
            assert request.text.count(RULE) == 1, compact.__name__
            assert request.text.count("MK_pinned 日本語") == 1
            assert "MK_out1x" not in request.markers
    assert "local time" not in lab.api.last.text
    lab.say("/compact be brief")
    steered = ["Additional Instructions:" in found.text for found in lab.api.of_kind("compact")]
    assert steered == [False, False, False, False, True]  # no hook's output steers a summary


@pytest.mark.parametrize("compact", [manual, in_mid_turn, forced_by_the_api])
def test_what_the_summary_quotes_is_not_sent_twice(default_lab, compact):
    begin(default_lab)
    summary = f'<summary>MK_summary1 The user said: "{RULE}"</summary>'
    default_lab.api.script["compact"].append(reply(summary))
    compact(default_lab)
    assert first_after(default_lab, 1).text.count(RULE) == 1
    assert "never touch the database" in first_after(default_lab, 1).text


def test_with_recall_set_to_pins_the_rule_stays_lost(lab):
    lab.run("config", "set", "recall", "pins")
    begin(lab)
    manual(lab)
    assert RULE not in first_after(lab, 1).text


def test_a_resumed_copy_gives_back_what_was_said_before_it_was_made(default_lab):
    lab = default_lab
    begin(lab)
    manual(lab)
    lab.work(2)
    manual(lab)
    lab.stop()
    original = lab.session_id
    lab.start(lab.out("restore", "--resume").strip())
    manual(lab)
    assert lab.session_id != original
    assert first_after(lab, 3).text.count(RULE) == 1


def test_an_ordinary_subagent_starts_no_process(lab):
    lab.start("claude --include-hook-events")
    agent = tool("Agent", description="Look", prompt="subagent-turn")
    lab.say("MK_go", reply(agent), reply("MK_done"))
    lab.say("MK_more")

    def stops():
        started = [e["hook_event"] for e in lab.events if e.get("subtype") == "hook_started"]
        return started.count("SubagentStop")

    assert lab.api.of_kind("sub")
    assert stops() == 0
    lab.say("/compact")
    lab.say("MK_after")
    lab.say("MK_later")
    assert stops() == 1
