"""Claude starts the recall skill by itself, under the default permissions."""

import json
import re

import pytest

from tests.real_client.api import reply, tool
from tests.real_client.lab import DEFAULT_MODEL
from tests.real_client.test_plugin_in_client import install_by_command, install_plugin

OTHER = "---\nname: other\ndescription: Another\nallowed-tools: Bash(touch:*)\n---\nMK_other\n"
IN_THE_SKILL = "Begin every command with"


def denials(lab, *calls):
    replies = [*map(reply, calls), reply("MK_done")]
    return [one["tool_name"] for one in lab.say("Which port?", *replies)["permission_denials"]]


@pytest.mark.parametrize("install", [install_plugin, install_by_command])
def test_only_this_skill_starts_unasked_and_the_users_rule_wins(new_lab, install):
    lab = new_lab(model=DEFAULT_MODEL)
    install(lab)
    other = lab.config / "skills" / "other"
    other.mkdir(parents=True)
    (other / "SKILL.md").write_text(OTHER, encoding="utf-8")
    lab.change_settings(permissions={"defaultMode": "default"})
    lab.start()
    assert denials(lab, tool("Skill", skill="other")) == ["Skill"]
    name = re.search(r"- (ccarchive.recall)", json.dumps(lab.api.last.body))[1]
    search = tool("Bash", command="ccarchive recall search port")
    write = tool("Bash", command="ccarchive show -o out.md")
    assert denials(lab, tool("Skill", skill=name), search) == []
    assert IN_THE_SKILL in lab.api.last.text
    assert denials(lab, tool("Skill", skill=name), write) == ["Bash"]
    lab.stop()

    for rule in ("deny", "ask"):
        lab.change_settings(permissions={"defaultMode": "default", rule: [f"Skill({name})"]})
        lab.start()
        denials(lab, tool("Skill", skill=name))
        assert IN_THE_SKILL not in lab.api.last.text, rule
        lab.stop()
