"""Claude Code deletes old sessions a few seconds after it starts."""

import time

from tests.support.cleanup import archived, old_session
from tests.support.machine import REPOSITORY


def run_until_cleaned_up(lab, command, sessions):
    lab.start(command)
    lab.say("MK_hello")
    deadline = time.monotonic() + 90
    while any(session.path.exists() for session in sessions):
        assert time.monotonic() < deadline, "Claude Code did not clean up"
        time.sleep(0.2)
    lab.stop()


def test_no_session_is_lost_at_the_first_start_after_installing(new_lab):
    lab = new_lab()
    sessions = [old_session(lab, f"Session {number} " * 5000) for number in range(401)]
    last = sessions[-1].bytes
    lab.run("install")
    run_until_cleaned_up(lab, "claude", sessions)
    assert {session.id for session in sessions} <= archived(lab)
    assert lab.restored(sessions[-1].id) == last
    assert not (lab.home / "held").exists()


def test_none_is_lost_at_the_plugins_first_start_which_imports_nothing(new_lab):
    lab = new_lab()
    sessions = [old_session(lab) for _ in range(401)]
    first = sessions[0].bytes
    run_until_cleaned_up(lab, f"claude --plugin-dir '{REPOSITORY / 'hooks'}'", sessions)
    assert archived(lab) == {lab.session_id}
    assert len(lab.json("log", "--all")) == 402
    assert lab.restored(sessions[0].id) == first
