import json
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from ccarchive.claude import hook_lines, wiring
from ccarchive.hooks.notice import NOTICE
from tests.support.machine import REPOSITORY

PLUGIN = REPOSITORY / "hooks"
HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_text())


def command(event):
    return HOOKS["hooks"][event][0]["hooks"][0]["command"]


def test_the_hooks_file_is_made_from_the_same_table_as_install():
    assert wiring.plugin_hooks() == HOOKS


def test_the_plugin_has_the_packages_version():
    manifest = json.loads((PLUGIN / ".claude-plugin" / "plugin.json").read_text())
    package = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    assert manifest["version"] == package["project"]["version"]


@pytest.mark.parametrize("event", wiring.ARCHIVING)
def test_without_the_program_only_the_start_speaks(machine, event):
    reply = machine.hook(event, machine.session(), {"PATH": str(machine.root)}, command(event))
    assert reply == (
        {"systemMessage": hook_lines.INSTALL_ADVICE} if event == "SessionStart" else {}
    )


def test_the_first_start_announces_the_import_and_the_second_makes_it(machine):
    past = machine.session()
    past.turn("From last month")

    def start():
        line = command("SessionStart")
        reply = machine.hook("SessionStart", machine.session(), command=line, source="startup")
        machine.settle()
        return reply

    assert "config add exclude" in start()["systemMessage"]
    assert not machine.git_dir.exists()
    assert start() == {}
    assert past.id in machine.git("for-each-ref")


def test_beside_install_nothing_is_announced_stored_or_given_twice(installed):
    installed.run("pin", "Use tabs")
    session = installed.session()
    session.turn("Write the parser")

    def both(event, **fields):
        def run(line):
            return installed.hook(event, session, command=line, **fields)

        with ThreadPoolExecutor() as pool:
            return list(filter(None, pool.map(run, [None, command(event)])))

    assert both("SessionStart", source="startup") == []
    assert both("PreCompact", trigger="manual") == []
    for _ in range(2):
        (reply,) = both("SessionStart", source="compact")
        assert reply["systemMessage"].count(NOTICE) == 1
        assert "Use tabs" in reply["hookSpecificOutput"]["additionalContext"]
    installed.settle()
    assert len(installed.json("log", session.id)) == 1
