import json
import re

import pytest

from tests.real_client.api import reply, tool
from tests.support.machine import REPOSITORY

PLUGIN = REPOSITORY / "hooks"


def install_plugin(lab):
    for words in (("marketplace", "add", str(REPOSITORY)), ("install", "ccarchive@ccarchive")):
        result = lab.claude("plugin", *words)
        assert result.returncode == 0, result.stdout + result.stderr


def told(lab):
    """What the hooks gave the client to show to the user."""
    outputs = [e["stdout"] for e in lab.events if e.get("subtype") == "hook_response"]
    return [json.loads(output).get("systemMessage", "") for output in outputs if output]


@pytest.mark.parametrize("folder", [PLUGIN, REPOSITORY], ids=["plugin", "marketplace"])
def test_the_client_finds_it_valid(new_lab, folder):
    result = new_lab().claude("plugin", "validate", str(folder))
    assert result.returncode == 0, result.stdout
    assert "Validation passed" in result.stdout


def test_a_removed_fact_comes_back_through_the_skill(new_lab):
    lab = new_lab()
    settings = json.loads((lab.config / "settings.json").read_text())
    settings["permissions"]["allow"] = []  # the skill must bring its own permission
    (lab.config / "settings.json").write_text(json.dumps(settings))
    install_plugin(lab)
    lab.start()
    lab.say("The staging port is MK_48151")
    lab.say("MK_more")
    lab.say("/compact")
    lab.say("/ccarchive:recall which port?")
    assert "MK_48151" not in lab.api.last.markers
    command = re.search(r"ccarchive search --session .*?'WORDS'", lab.api.last.text)[0]
    assert lab.session_id in command
    search = tool("Bash", command=command.replace("WORDS", "staging port"))
    lab.say("/ccarchive:recall which port?", reply(search), reply("MK_found"))
    assert "MK_48151" in lab.api.last.markers


def test_with_install_too_nothing_is_stored_or_injected_twice(lab):
    install_plugin(lab)
    lab.run("config", "set", "recall", "decisions")
    lab.run("pin", "MK_pinned")
    lab.start()
    lab.work(1)
    lab.say("MK_more")
    lab.say("/compact")
    lab.say("MK_after")
    lab.stop()
    assert lab.api.last.text.count("MK_pinned") == 1
    assert lab.api.last.text.count("never touch the database") == 1
    snapshots = lab.json("log", lab.session_id)
    assert [s["event"] for s in snapshots if s["compaction"]] == ["pre-compact", "post-compact"]
    assert len({(s["event"], s["sha256"]) for s in snapshots}) == len(snapshots)
    assert len(told(lab)) == 1


def test_without_the_program_it_says_how_to_get_it_and_blocks_nothing(new_lab):
    lab = new_lab()
    lab.env["PATH"] = f"{lab.bin}:/usr/bin:/bin"
    lab.start(f"claude --plugin-dir '{PLUGIN}'")
    lab.work(1)
    lab.say("/compact")
    lab.say("MK_after")
    assert "MK_summary1" in lab.api.last.markers
    assert "pipx install" in told(lab)[0]
