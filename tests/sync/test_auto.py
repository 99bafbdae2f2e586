import subprocess
import sys

from ccarchive.base.home import Home
from ccarchive.sync import status
from tests.support.syncing import sessions, work


def end_a_session(machine):
    session = machine.session()
    session.turn("hello")
    machine.hook("SessionEnd", session, reason="other")
    machine.settle()
    return session


def test_it_syncs_after_a_session_only_when_asked_to(by_path):
    first = by_path.join("a")
    first.run("install")
    earlier = end_a_session(first)
    assert status.load(Home(str(first.home))).unsent == [earlier.id]
    first.run("config", "set", "sync.auto", "true")
    later = end_a_session(first)
    assert status.load(Home(str(first.home))).unsent == []
    assert sessions(by_path.join("b")) == {earlier.id, later.id}


def test_a_failure_is_told_at_the_next_start(by_path):
    first = by_path.join("a")
    first.run("install")
    first.run("config", "set", "sync.auto", "true")
    by_path.hook("pre-receive", "echo over quota; exit 1")
    session = end_a_session(first)
    told = first.hook("SessionStart", session, source="startup")["systemMessage"]
    first.settle()
    assert "automatic sync failed" in told and "over quota" in told


def test_the_status_knows_the_last_sync_and_what_is_unsent(by_path):
    assert status.load(Home(str(by_path.machine("c").home))) is None
    first = by_path.join("a")
    home, session = Home(str(first.home)), work(first, "hello")
    before = status.load(home)
    hook = by_path.hook("pre-receive", "echo over quota; exit 1")
    first.error("sync")
    failed = status.load(home)
    assert (failed.last, failed.unsent) == (before.last, [session.id])
    assert "over quota" in failed.failure
    hook.unlink()
    first.run("sync")
    after = status.load(home)
    assert (after.failure, after.unsent, after.unsent_rules) == ("", [], False)
    assert after.last > before.last
    first.run("forget", session.id, "--yes")
    assert status.load(home).unsent_rules


def test_without_the_cipher_only_sync_says_so(by_path):
    first = by_path.join("a")
    session = work(first, "hello")
    code = "import runpy, sys; sys.modules['pyrage'] = None; runpy.run_module('ccarchive')"

    def run(*arguments):
        line = [sys.executable, "-c", code, *arguments]
        return subprocess.run(line, env=first.env, capture_output=True, text=True)

    for arguments in (["--help"], ["verify"], ["forget", session.id, "--yes"]):
        result = run(*arguments)
        assert result.returncode == 0 and "pyrage" not in result.stdout + result.stderr
    result = run("sync")
    assert result.returncode == 1 and "pip install pyrage" in result.stderr
