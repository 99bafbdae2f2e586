import shutil
import time

from tests.real_client.api import reply
from tests.support.terminals import Tmux

OFFER = "esc to decline"  # the first start offers auto mode


def test_from_a_search_to_a_resumed_session(lab):
    lab.start()
    lab.say("MK_first set the importer up", reply("MK_ready"))
    lab.say(
        "MK_rule never touch the database", reply("MK_agreed, the quokka tables stay as they are")
    )
    lab.say("MK_later something else", reply("MK_other"))
    lab.say("/compact")
    lab.stop()
    shutil.rmtree(lab.config / "projects")

    with Tmux(lab, "ccarchive browse") as terminal:
        terminal.wait_for("1 session")
        terminal.type("quokka")
        terminal.wait_for("quokka tables")
        terminal.press("Enter")
        terminal.wait_for("▌ MK_agreed")
        terminal.press("r")
        terminal.wait_for("Start Claude Code")
        terminal.press("Enter")
        while terminal.wait_for(OFFER, "? for shortcuts") == OFFER:
            time.sleep(0.5)  # a key that comes too soon is ignored
            terminal.press("Escape")
            time.sleep(1)
        lab.api.script["main"].append(reply("MK_resumed"))
        terminal.type("MK_again")
        terminal.wait_for("MK_again")
        terminal.submit()
        terminal.wait_for("MK_resumed")
        sent = lab.api.last.markers
        terminal.type("/exit")
        terminal.submit()
        terminal.wait_for("ENDED 0")
    assert sent >= {"MK_first", "MK_rule", "MK_agreed", "MK_again"}
    assert "MK_later" not in sent
