"""`diff --ask` through the real Claude Code."""

import json

import pytest

from tests.real_client.api import reply

RULE = "Never use floats for money."
CAUSE = "The root cause is that the importer rounds each invoice row before adding them up."
VERDICTS = "1 passing kept\n3 choice lost\nF4 finding lost"


@pytest.fixture
def session(lab):
    (lab.project / "notes.txt").write_text("MK_private")
    (lab.config / "CLAUDE.md").write_text("MK_memory")
    made = lab.session()
    made.turn(RULE)
    made.turn(f"why is @{lab.project}/notes.txt a cent off?", CAUSE)
    made.compact("MK_summary of the work.")
    lab.run("snapshot", made.path)
    return made


def test_claude_judges_once_without_tools_hooks_or_a_session(lab, session):
    witness = lab.project / "hook-ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {witness}"}]}]
    lab.change_settings(hooks={"SessionStart": hook, "UserPromptSubmit": hook, "Stop": hook})
    transcripts = set(lab.config.glob("projects/**/*.jsonl"))
    lab.api.script["side"].append(reply(f"MK_chatter\n{VERDICTS}"))

    asked = lab.run("diff", "--ask", env={"CLAUDECODE": "1"})

    [request] = lab.api.requests
    sent = json.dumps(request.body)
    assert not request.body.get("tools")
    assert RULE in sent and CAUSE in sent and "MK_summary" in sent
    assert "MK_private" not in sent and "MK_memory" not in sent
    assert not witness.exists()
    assert set(lab.config.glob("projects/**/*.jsonl")) == transcripts
    assert "2 things you said" in asked.stderr and "roughly $" in asked.stderr
    assert "as judged by Claude (1)" in asked.stdout and "a cent off" in asked.stdout
    assert RULE not in asked.stdout and "MK_chatter" not in asked.stdout + asked.stderr

    again = lab.json("diff", "--ask")
    assert (again["judge"], [item["line"] for item in again["lost"]]) == ("claude", [3])
    assert [finding["text"] for finding in again["findings"]] == [CAUSE]
    assert "a cent off" in lab.out("restore", "--decisions")
    assert len(lab.api.requests) == 1


def test_without_the_option_nothing_is_sent(lab, session):
    assert lab.json("diff")["judge"] == "built-in"
    assert lab.api.requests == []


def test_a_failed_request_is_an_error_and_is_not_remembered(lab, session):
    lab.api.script["side"] += [
        reply("I would rather not."),
        *[reply(error="Credit is too low")] * 4,
    ]
    assert "holds no verdict" in lab.error("diff", "--ask")
    assert "Credit is too low" in lab.error("diff", "--ask")
    assert lab.json("diff")["judge"] == "built-in"


def test_a_file_and_masking(lab):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    made = lab.session()
    made.turn(f"Always deploy with {token}")
    made.compact()
    lab.change_settings(verbose=True)
    lab.api.script["side"].append(reply("1 rule lost"))
    for _ in range(2):
        screen = lab.out("diff", made.path, "--ask", "--redact")
        assert "Always deploy with" in screen and token not in screen
    [request] = lab.api.requests
    assert "Always deploy with" in request.text and token not in request.text
