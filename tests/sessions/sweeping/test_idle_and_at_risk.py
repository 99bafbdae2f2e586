import json
import subprocess
import sys

import pytest

from ccarchive.base import cache
from ccarchive.base.home import Home
from tests.support.cleanup import age, clean_up, write

_LOADED = """
import sys
from ccarchive.base.home import Home
from ccarchive.sessions.sweeping.sweep import Sweep
import ccarchive.hooks.start
assert not Sweep(Home.find()).run().stored
print(*sys.modules)
"""


def test_a_catch_up_with_nothing_to_do_loads_no_reader(installed):
    session = installed.session()
    session.turn("Hello")
    age(session.path, days=1)
    for _ in range(3):  # a file that has only just changed is looked at again
        installed.run("log")
    line = [sys.executable, "-c", _LOADED]
    loaded = subprocess.check_output(line, env=installed.env, text=True).split()
    assert "ccarchive.sessions.catalog" in loaded
    assert "ccarchive.store.repository" not in loaded


@pytest.mark.parametrize("days", [40, 1])
def test_a_plan_named_early_in_a_long_transcript_is_held(machine, days):
    plan = write(machine.config / "plans" / "quiet-otter.md", "MK_plan")
    other = write(machine.config / "plans" / "unrelated.md", "MK_other")
    session = machine.session()
    session.tool("Write", {"file_path": str(plan), "content": "A plan"})
    for _ in range(30):
        session.turn("Go on", "x" * 50_000)
    age(plan, other)
    age(session.path, days=days)
    machine.run("install")
    assert other.stat().st_nlink == 1
    clean_up(machine)
    machine.run("restore", f"{session.id}@now", "-o", machine.root / "out" / "s.jsonl")
    assert [path.read_bytes() for path in (machine.root / "out").rglob("*.md")] == [b"MK_plan"]


@pytest.mark.parametrize("everything", [True, False])
def test_one_long_session_is_prepared_for_its_first_diff(machine, everything):
    session = machine.session()
    for number in range(3):
        session.turn(f"Never use floats in module {number}")
        session.compact()
    if everything:
        machine.run("snapshot", "--all")
    else:
        machine.run("snapshot", session.path)
    machine.settle()
    prepared = cache.read(Home(str(machine.home)), "judgement", session.id)
    assert prepared
    assert "Never use floats" in machine.out("diff", session.id)
    assert cache.read(Home(str(machine.home)), "judgement", session.id) == prepared


def test_doctor_sees_a_side_file_that_the_cleanup_will_take(installed):
    session = installed.session()
    session.turn("Hello")
    installed.run("snapshot", "--all")
    backup = write(installed.config / "file-history" / session.id / "a@v1")
    assert "not yet archived" in installed.out("doctor")
    age(backup)
    assert "cleanup will delete" in installed.out("doctor", status=1)
    installed.run("snapshot", "--all")
    assert "No session is waiting" in installed.out("doctor")


def test_doctor_names_the_setting_that_stops_transcripts(installed):
    path = installed.config / "settings.json"
    write(path, json.dumps(json.loads(path.read_bytes()) | {"cleanupPeriodDays": 0}))
    assert "cleanupPeriodDays is 0" in installed.out("doctor", status=1)


def test_state_of_the_wrong_shape_stops_nothing_and_a_strangers_file_stays(installed):
    session = installed.session()
    state = installed.home / "state"
    write(state / "health.json", '{"last-success": {"time": 5, "session": []}}')
    write(state / "sessions" / f"{session.id}.json", '{"started:startup": 7}')
    own = write(state / "sessions" / "mine.json")
    abandoned = write(state / "sessions" / f"{installed.session().id}.json", "{}")
    age(own, abandoned)
    assert installed.hook("SessionStart", session, source="startup") == {}
    installed.settle()
    assert "No errors" in installed.out("doctor")
    assert own.exists() and not abandoned.exists()
