from tests.real_client.api import reply
from tests.real_client.lab import FULL, commands

RULE = "never touch the database"


def test_by_default_only_pins_come_back_and_nothing_is_refused(lab):
    lab.run("pin", "MK_pinned 日本語")
    lab.start()
    lab.work(1)
    assert "MK_pinned" not in lab.api.last.markers
    lab.say("MK_filling", reply("MK_filled", tokens=FULL))
    lab.say("MK_after")
    assert "MK_summary1" in lab.api.last.markers
    assert lab.api.last.text.count("MK_pinned 日本語") == 1
    assert "ccarchive search" in lab.api.last.text
    assert RULE not in lab.api.last.text
    assert "local time" not in lab.api.last.text
    assert "ccarchive" not in lab.api.of_kind("compact")[0].text


def test_a_pin_and_a_decision_come_back_once_after_a_manual_compaction(lab):
    lab.run("config", "set", "recall", "decisions")
    lab.run("pin", "MK_pinned")
    lab.start()
    lab.work(1)
    lab.say("MK_more")
    lab.say("/compact")
    for prompt in ("MK_after", "MK_later"):
        lab.say(prompt)
        assert lab.api.last.text.count("MK_pinned") == 1
        assert lab.api.last.text.count(RULE) == 1
        assert "earlier quotations" in lab.api.last.text


def test_a_decision_comes_back_within_the_turn_that_was_compacted(lab):
    lab.run("config", "set", "recall", "decisions")
    lab.run("pin", "MK_pinned")
    lab.start()
    lab.work(1)
    lab.say("MK_go", reply(*commands(2), tokens=FULL), reply(*commands(3)), reply("MK_done"))
    assert "MK_summary1" in lab.api.last.markers
    assert lab.api.last.text.count("MK_pinned") == 1
    assert lab.api.last.text.count(RULE) == 1
    lab.say("MK_later")
    assert lab.api.last.text.count(RULE) == 1
