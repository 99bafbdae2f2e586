from tests.real_client.api import reply
from tests.support.erasing import assert_sound, erase, holders
from tests.support.invented_secrets import invent

KEY = invent("github")


def test_an_open_session_goes_on_and_resumes_after_it_was_masked(lab):
    lab.start()
    lab.say(f"MK_first never share {KEY}", reply("MK_one"))
    lab.say("MK_second", reply("MK_two"))
    erase(lab, KEY, "--live")
    lab.say("MK_third", reply("MK_three"))
    lab.stop()
    lab.start(f"claude --resume {lab.session_id}")
    lab.say("MK_fourth", reply("MK_four"))
    sent = lab.api.last
    assert {"MK_first", "MK_one", "MK_third", "MK_three"} <= set(sent.markers)
    assert "*" * len(KEY) in sent.text and KEY not in sent.text
    lab.stop()
    assert holders(lab.home, KEY[10:30]) == []
    assert_sound(lab)
