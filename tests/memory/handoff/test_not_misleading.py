"""What a handoff's recipient must not be led to believe."""

from tests.memory.handoff.test_delivery import after_compaction, start, successor

SUMMARY = f"""1. Primary Request and Intent:
{"At first the user wanted a sandbox. " * 40}In the end, the aim is the ledger export.

7. Pending Tasks:
- Replace the remaining logos.

8. Current Work:
Only the first logo is replaced.
"""


def given_for(machine):
    machine.run("handoff")
    return start(machine)[1]


def test_a_summarys_work_in_progress_fades_as_later_work_is_reported(installed):
    session = installed.session()
    session.turn("Build the ledger export")
    session.compact(SUMMARY)
    fresh = given_for(installed)
    assert "Only the first logo" in fresh and "the aim is the ledger export" in fresh

    session.turn("Carry on with the logos", "All sixteen logos now come from the new source.")
    later = given_for(installed)
    assert "Only the first logo" not in later
    assert "its tasks may be done; pending tasks" in later
    assert "older than the reports below" in later

    session.turn("Update the readme", "The readme lists every logo source now.")
    session.turn("Update the sitemap", "The sitemap lists the research page now.")
    assert "Replace the remaining logos" not in given_for(installed)


def test_a_pipes_status_is_not_the_tests_and_a_grep_is_no_test(installed):
    session = installed.session()
    session.turn("Build the ledger export")
    for command in ("pytest -q || true", "pytest | tail -5", 'grep -E "coverage|vitest" a.json'):
        session.tool("Bash", {"command": command})
    given = given_for(installed)
    assert "pytest | tail -5 exited 0, but that is the pipe's status" in given
    assert "pytest -q || true exited 0\n" in given
    assert "grep" not in given


def test_a_pin_that_a_handoff_brought_can_be_listed_and_removed(installed):
    first = installed.session()
    first.turn("Build the ledger export")
    for text in ("The port is 48151", "The host is kiwi"):
        installed.run("pin", "--session", first.id, text)
    installed.run("handoff")
    second = successor(installed)
    inside = {"CLAUDE_CODE_SESSION_ID": second.id}

    port, _ = installed.json("pin", "list", env=inside)
    assert port["text"] == "The port is 48151"
    installed.run("pin", "remove", port["id"], env=inside)

    assert "48151" not in installed.out("pin", "list", env=inside)
    given = after_compaction(installed, second)
    assert "kiwi" in given and "48151" not in given
    assert "48151" not in installed.out("handoff", second.id, "-o", "-")
    assert "48151" in installed.out("pin", "list", "--session", first.id)
