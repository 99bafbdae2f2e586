import json
import re
import shutil

import pytest

from tests.real_client.api import reply, tool
from tests.real_client.lab import DEFAULT_MODEL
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


def install_by_command(lab):
    lab.run("install")


def install_both(lab):
    install_plugin(lab)
    install_by_command(lab)


@pytest.mark.parametrize("install", [install_plugin, install_by_command])
def test_the_skill_reads_without_asking_and_cannot_write(new_lab, install):
    lab = new_lab(model=DEFAULT_MODEL)
    install(lab)
    lab.start()
    write = tool("Write", file_path=str(lab.project / "port.txt"), content="1\n")
    lab.say("Which staging port?", reply(write), reply("It is MK_48151"))
    lab.say("MK_more")
    lab.say("/compact")
    lab.stop()
    lab.change_settings(permissions={"defaultMode": "default"})  # the skill must bring its own
    lab.start(f"claude --resume {lab.session_id}")

    def through_the_skill(command):
        call = tool("Bash", command=command)
        result = lab.say("/ccarchive:recall which port?", reply(call), reply("MK_done"))
        return result["permission_denials"]

    lab.say("/ccarchive:recall which port?")
    assert "MK_48151" not in lab.api.last.markers
    search = re.search(r"ccarchive recall search --session .*?'WORDS'", lab.api.last.text)[0]
    assert not through_the_skill(search.replace("WORDS", "staging port"))
    show = re.findall(r"ccarchive (show \w+ --line \d+)", lab.api.last.text)[0]
    assert not through_the_skill(f"ccarchive recall {show}")
    assert "MK_48151" in lab.api.last.markers
    assert not through_the_skill("ccarchive recall files port.txt")
    assert "Write" in json.dumps(lab.api.last.body["messages"][-2:])

    assert not through_the_skill(f"ccarchive recall {show} -o out.md")
    assert "only reads" in lab.api.last.text
    assert through_the_skill(f"ccarchive {show} -o out.md")
    assert through_the_skill(f"ccarchive recall {show} > out.md")
    assert not (lab.project / "out.md").exists()


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
@pytest.mark.parametrize("install", [install_plugin, install_by_command, install_both])
def test_the_slash_commands_make_no_request(new_lab, install):
    lab = new_lab(model=DEFAULT_MODEL)
    install(lab)
    terminal = lab.open_terminal()
    terminal.say("Never use floats for money.", reply("MK_one"))
    terminal.say("Fill it", reply("MK_two", tokens=lab.full))
    terminal.say("Go on", reply("MK_three"))
    requests = len(lab.api.requests)
    for typed, answer in [
        ("/ccarchive:pin don't touch MK_pinned", "Pinned"),
        ("/ccarchive:pin remove don't touch MK_pinned", "Removed: don't touch"),
        ("/ccarchive:diff -n 1", "may have lost"),
    ]:
        terminal.enter(typed)
        terminal.wait_for(answer)
    print(terminal.screen)
    assert "Never use floats" in terminal.words.rpartition("may have lost")[2]
    assert "Original prompt" not in terminal.words
    assert "Error" not in terminal.words
    assert len(lab.api.requests) == requests
    terminal.say("Go further", reply("MK_four"))
    assert "MK_pinned" not in lab.api.last.markers


def test_with_install_too_nothing_is_stored_or_injected_twice(lab):
    install_plugin(lab)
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
    assert not any("not found" in request.text for request in lab.api.requests)
