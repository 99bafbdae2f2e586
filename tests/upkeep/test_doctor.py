import json


def findings(machine, status=0):
    return {row["text"]: row["level"] for row in machine.json("doctor", status=status)}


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
    found = findings(installed)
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
