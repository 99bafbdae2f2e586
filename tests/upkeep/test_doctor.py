import json
import subprocess

import pytest

from tests.support.cleanup import age, old_session, write


def findings(machine, status=0, **options):
    return {row["text"]: row["level"] for row in machine.json("doctor", status=status, **options)}


def level_of(found, words):
    (level,) = [level for text, level in found.items() if words in text]
    return level


def test_before_installing(machine):
    machine.session().turn("history")
    found = findings(machine, 1)
    assert level_of(found, "Not installed") == "problem"
    assert level_of(found, "1 session not yet archived") == "note"
    assert not machine.home.exists()


def test_a_working_installation(installed):
    session = installed.session()
    session.turn("hello " * 50_000)
    installed.hook("PreCompact", session, trigger="manual")
    found = findings(installed, env={"USERPROFILE": str(installed.root)})  # which holds the home
    assert set(found.values()) == {"ok"}
    assert level_of(found, "Last success today") == level_of(found, "% saved") == "ok"


def test_missing_repeated_and_disabled_hooks(installed):
    path = installed.config / "settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["PreCompact"] *= 2
    path.write_text(json.dumps(settings | {"disableAllHooks": True}))
    found = findings(installed, 1)
    assert level_of(found, "PreCompact repeated") == level_of(found, "disableAllHooks") == "problem"
    del settings["hooks"]["SessionEnd"]
    path.write_text(json.dumps(settings))
    assert level_of(findings(installed, 1), "SessionEnd missing") == "problem"
    installed.run("install")
    installed.run("install", "--scope", "local")
    assert level_of(findings(installed), "more than once") == "note"


def test_a_miss_is_a_problem_until_a_hook_succeeds(installed):
    session = installed.session()
    installed.hook("PostCompact", session, trigger="manual")
    assert level_of(findings(installed, 1), "No transcript was found") == "problem"
    session.turn("hello")
    installed.hook("PreCompact", session, trigger="manual")
    assert level_of(findings(installed), "No transcript was found") == "note"


def test_a_feature_switched_on_by_hand_needs_its_hook(installed):
    (installed.home / "config.toml").write_text("timestamps = true\n")
    assert level_of(findings(installed, 1), "needs hooks for UserPromptSubmit") == "problem"


def test_shared_settings_do_not_reach_a_subfolder(machine):
    (machine.project / ".git").mkdir()
    below = machine.project / "sub"
    below.mkdir()
    assert "--scope local" in machine.out("install", "--scope", "project")
    assert level_of(findings(machine), "not in a subfolder") == "note"
    found = findings(machine, 1, cwd=below)
    assert level_of(found, "No hook runs in this folder") == "problem"
    assert not any("runnable" in text for text in found)
    machine.run("install", "--scope", "local")
    findings(machine, cwd=below)


@pytest.mark.parametrize("key", ["allowManagedHooksOnly", "disableAllHooks"])
def test_an_administrators_settings_that_stop_hooks(machine, key):
    write(machine.config / "remote-settings.json", json.dumps({key: True}))
    assert key in machine.out("install")
    found = findings(machine, 1)
    assert level_of(found, key) == "problem"
    assert not any("runnable" in text for text in found)


def test_a_session_for_which_no_hook_ran(installed):
    age(installed.config / "settings.json", days=1)
    session = installed.session()
    session.turn("hello")
    assert level_of(findings(installed, 1), f"No hook ran for session {session.id}") == "problem"
    installed.hook("SessionEnd", session, reason="other")
    installed.settle()
    findings(installed)


def test_unarchived_sessions_that_the_cleanup_will_take(installed):
    old_session(installed)
    assert level_of(findings(installed, 1), "next cleanup will delete") == "problem"
    installed.run("install")
    assert level_of(findings(installed), "1 session not yet archived") == "note"


def test_another_sessions_success_does_not_hide_a_failure(installed):
    failing, other = installed.session(), installed.session()
    installed.hook("PreCompact", failing, trigger="manual", status=1)
    for session in (failing, other):
        session.turn("hello")
    installed.hook("PreCompact", other, trigger="manual")
    assert level_of(findings(installed, 1), f"Session {failing.id} failed") == "problem"
    installed.run("snapshot", "--all")
    findings(installed)


def test_hooks_that_an_uninstalled_plugin_left_behind(machine):
    machine.run("config", "set", "guard.mode", "handoff")
    assert level_of(findings(machine, 1), "`ccarchive uninstall` removes them") == "problem"
    machine.run("uninstall")
    assert "ccarchive" not in (machine.config / "settings.json").read_text()


def test_hooks_of_an_older_release(installed):
    path = installed.config / "settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["SubagentStop"]
    path.write_text(json.dumps(settings))
    assert level_of(findings(installed), "older ccarchive") == "note"


def test_the_first_releases_record_of_a_failure(installed):
    failure = {"time": "2026-01-02T03:04:05.000Z", "session": "", "event": "X", "reason": "Full"}
    write(installed.home / "state" / "last-error", json.dumps(failure))
    assert level_of(findings(installed, 1), "in X: Full") == "problem"


def test_the_last_sync_and_what_is_unsent(installed):
    remote = installed.root / "remote"
    subprocess.run(["git", "init", "-q", "--bare", remote], check=True)
    session = installed.session()
    session.turn("hello")
    installed.run("sync", remote)
    assert level_of(findings(installed), "Last sync today") == "ok"
    session.turn("more")
    installed.run("snapshot", "--all")
    assert level_of(findings(installed), "1 session not yet sent") == "note"
    installed.run("forget", session.id, "--yes")
    assert level_of(findings(installed, 1), "has not heard") == "problem"
