import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ccarchive.claude import wiring
from tests.support.cleanup import archived, files_holding, old_session
from tests.support.machine import BIN, Machine
from tests.support.platforms import assert_mode, needs_symlinks, open_terminal, posix_only

PYTHON = Path(sys.executable)
GONE = PYTHON.parent / "gone" / PYTHON.name
FOREIGN = {
    "model": "opus",
    "env": {"NAME": "日本語"},
    "hooks": {
        "PreCompact": [
            {"matcher": "auto", "hooks": [{"type": "command", "command": "ccarchive log >> notes"}]}
        ],
        "Stop": [],
    },
}


@pytest.fixture
def settings(machine):
    return machine.config / "settings.json"


def test_it_is_repeatable_and_uninstall_removes_only_its_own(machine, settings):
    original = json.dumps(FOREIGN, indent=4, ensure_ascii=False) + "\n"
    settings.write_bytes(original.encode())
    settings.chmod(0o640)
    machine.run("install")
    once = settings.read_bytes()
    assert json.loads(once)["hooks"]["PreCompact"][0] == FOREIGN["hooks"]["PreCompact"][0]
    assert "already" in machine.out("install")
    assert settings.read_bytes() == once
    machine.run("uninstall")
    assert settings.read_bytes() == original.encode()
    assert_mode(settings, 0o640)
    assert "no ccarchive hooks" in machine.out("uninstall")


def test_it_says_what_will_be_imported_and_a_dry_run_writes_nothing(machine, settings):
    machine.session().turn("history")
    told = machine.out("install", "--dry-run")
    assert all(part in told for part in ("1 session", str(machine.home), "config add exclude"))
    assert not settings.exists() and not machine.home.exists()


@needs_symlinks
def test_a_symlink_stays_a_symlink(machine, settings):
    real = machine.root / "dotfiles.json"
    real.write_text("{}")
    settings.symlink_to(real)
    machine.run("install")
    assert settings.is_symlink() and "PreCompact" in real.read_text()


@pytest.mark.parametrize(
    "saved", [b"", b" \r\n", b"\xef\xbb\xbf", b'\xef\xbb\xbf{\r\n\t"a": "\\ud800"\r\n}\r\n']
)
def test_settings_as_people_save_them(machine, settings, saved):
    settings.write_bytes(saved)
    machine.run("install")
    assert len(json.loads(settings.read_bytes())["hooks"]) == len(wiring.ARCHIVING)
    if b"{" in saved:
        machine.run("uninstall")
        assert settings.read_bytes() == saved


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b'{\n  "a": 1,\n  // note\n}', "line 3, column 3"),
        (b"[]", "JSON object"),
        (b'{"hooks": []}', '"hooks"'),
        (b'{"a": 1, "a": 2}', "twice"),
        ('{"a": 1}'.encode("utf-16"), "UTF-8"),
    ],
)
def test_invalid_settings_are_named_and_left_alone(machine, settings, saved, cause):
    settings.write_bytes(saved)
    for command in ("install", "uninstall"):
        assert cause in machine.error(command)
    assert settings.read_bytes() == saved


def test_shared_settings_get_no_path_and_sweep_only_their_project(machine):
    here, elsewhere = machine.session(), machine.session(project=machine.root / "other")
    for session in (here, elsewhere):
        session.turn("hello")
    subprocess.run(["git", "init", "-q", machine.project], check=True)
    (machine.project / "sub").mkdir()
    machine.run("config", "set", "timestamps", "true")
    machine.run("install", "--scope", "project", cwd=machine.project / "sub")
    hooks = json.loads((machine.project / ".claude" / "settings.json").read_text())["hooks"]
    assert "UserPromptSubmit" not in hooks
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    assert "/" not in line.replace("/dev/null", "")
    machine.hook("SessionStart", here, command=line, source="startup")
    machine.settle()
    assert here.id in machine.git("for-each-ref")
    assert [row["session"] for row in machine.json("log", "--all")] == [here.id]


@pytest.mark.parametrize("scope", ["user", "local", "project"])
def test_hooks_and_shell_agree_on_an_awkward_home(tmp_path, scope):
    machine = Machine(tmp_path / "it's 日本語 $HOME `x`")
    machine.run("install", "--scope", scope)
    del machine.env["CCARCHIVE_HOME"]
    machine.env["XDG_DATA_HOME"] = str(tmp_path / "elsewhere")
    (file,) = machine.root.rglob("settings*.json")
    (machine.project / "json.py").write_text("raise SystemExit(2)")
    session = machine.session()
    session.turn("hello")
    line = json.loads(file.read_text())["hooks"]["PreCompact"][0]["hooks"][0]["command"]
    machine.hook("PreCompact", session, command=line, trigger="manual")
    assert session.id in machine.git("for-each-ref")
    assert machine.json("log", session.id)[0]["event"] == "compact-requested"


def test_a_vanished_interpreter_blocks_nothing_and_is_replaced(installed):
    settings = installed.config / "settings.json"
    settings.write_text(settings.read_text().replace(PYTHON.as_posix(), GONE.as_posix()))
    off_path = {"PATH": os.defpath}
    installed.hook("PreCompact", installed.session(), off_path, status=1)
    told = installed.out("doctor", "--json", env=off_path, status=1)
    assert "do not start" in told and "/gone/python" in told and "ccarchive install" in told
    assert "a Python that is gone" in installed.out("doctor", "--json", status=1)
    installed.run("install")
    assert "/gone/" not in settings.read_text()
    installed.run("doctor")


def test_a_home_inside_the_project_is_refused(machine):
    subprocess.run(["git", "init", "-q", machine.project], check=True)
    assert "inside this git project" in machine.error("install", env={"CCARCHIVE_HOME": "archive"})


@posix_only
def test_a_shared_folder_is_not_taken_over_as_the_home(machine):
    shared = machine.root / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    assert "folder of its own" in machine.error("install", env={"CCARCHIVE_HOME": str(shared)})
    assert shared.stat().st_mode & 0o7777 == 0o1777


def test_a_repository_of_dotfiles_does_not_pick_up_the_archive(machine):
    user = machine.root / "home"
    subprocess.run(["git", "init", "-q", user], check=True)
    del machine.env["CCARCHIVE_HOME"]
    machine.run("install")
    assert list(user.rglob("archive.git"))
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=user) == b""


def on_a_terminal(machine, typed):
    ours, theirs = open_terminal()
    os.write(ours, typed.encode())
    line = [BIN / "ccarchive", "install"]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    subprocess.run(line, cwd=machine.project, env=machine.env, timeout=60, check=True, **streams)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_on_a_terminal_projects_can_be_left_out_before_the_import(machine):
    old_session(machine, "MK_private", project=machine.root / "a-private")
    kept = old_session(machine)
    shown = on_a_terminal(machine, "9\n1\n\n")
    assert "Give numbers from 1 to 2" in shown and "Archived 1 session" in shown
    assert archived(machine) == {kept.id}
    assert files_holding(machine.home, "MK_private") == []
    assert "a-private" in machine.out("config", "get", "exclude")


def test_on_a_terminal_the_import_can_wait(machine):
    old_session(machine)
    assert "when Claude Code next starts" in on_a_terminal(machine, "\nn\n")
    assert archived(machine) == set()


def test_slash_commands_come_and_go_with_the_hooks_unless_the_user_changed_them(machine):
    assert "/ccarchive:diff" in machine.out("install")
    edited = machine.config / "commands" / "ccarchive" / "pin.md"
    edited.write_text("My own words")
    assert str(edited) in machine.out("uninstall")
    assert list(machine.config.rglob("*.md")) == [edited]


def test_a_projects_two_scopes_share_their_slash_commands(machine):
    for scope in ("project", "local"):
        machine.run("install", "--scope", scope)
    machine.run("uninstall", "--scope", "local")
    assert list(machine.project.rglob("diff.md"))
    machine.run("uninstall", "--scope", "project")
    assert not list(machine.project.rglob("*.md"))
