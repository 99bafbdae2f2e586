"""Each line, in each shell that Claude Code may run it in."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from ccarchive.claude import hook_lines, trial
from tests.support.machine import BIN

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are sh scripts")

POWERSHELL = os.environ.get("CCARCHIVE_TEST_POWERSHELL") or shutil.which("pwsh")
SHELLS = {
    "sh": ["/bin/sh", "-c"],
    "bash": [shutil.which("bash"), "-c"],
    "powershell": [POWERSHELL, "-NoProfile", "-NonInteractive", "-Command"],
}
AWKWARD = "Sam's ’日本語’ $HOME `x` & (co) #1"


@pytest.fixture(params=SHELLS)
def run(request, machine):
    shell = SHELLS[request.param]
    if not shell[0]:
        pytest.skip(f"{request.param} is not installed")
    environment = machine.env | {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    del environment["CCARCHIVE_HOME"]

    def run_line(line, path="/none", given='{"hook_event_name": "ccarchive-trial"}'):
        result = subprocess.run(
            [*shell, line],
            input=given,
            env=environment | {"PATH": str(path)},
            capture_output=True,
            encoding="utf-8",
        )
        return result.returncode, json.loads(result.stdout or "{}")

    return run_line


def program(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    return str(folder / name)


def windows_line(event, home, python):
    return hook_lines.by_interpreter("user", event, str(home), "-I", python, platform="win32")


def test_awkward_paths_and_the_payload_reach_the_hook(run, tmp_path):
    python = program(tmp_path / AWKWARD, "python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    line = windows_line("PreCompact", tmp_path / AWKWARD, python)
    assert run(line) == (0, {"home": str(tmp_path / AWKWARD), "route": ""})
    status, reply = run(hook_lines.by_name("plugin", "PreCompact"), BIN)
    assert (status, reply["route"]) == (0, "")


def test_status_2_never_gets_out(run, tmp_path):
    failing = program(tmp_path / "bin", "ccarchive-hook", "#!/bin/sh\nexit 2\n")
    assert run(windows_line("PreCompact", tmp_path, failing), tmp_path / "bin") == (1, {})
    assert run(hook_lines.by_name("plugin", "PreCompact"), tmp_path / "bin") == (0, {})


def test_when_the_python_is_gone_path_stands_in_or_the_start_names_the_cure(run, machine, tmp_path):
    line = windows_line("SessionStart", tmp_path, str(tmp_path / "gone" / "python"))
    (machine.config / "ccarchive-home").write_text(str(tmp_path))
    assert run(line, BIN) == (0, {"home": str(tmp_path), "route": "fallback"})
    assert run(line) == (0, {"systemMessage": hook_lines.REINSTALL_ADVICE})


def test_a_missing_or_broken_program_is_named_at_the_start_only(run, tmp_path):
    program(tmp_path / "bin", "ccarchive-hook", "#!/gone/python3\n")
    advice = (0, {"systemMessage": hook_lines.INSTALL_ADVICE})
    assert run(hook_lines.by_name("plugin", "SessionStart"), tmp_path / "bin") == advice
    assert run(hook_lines.by_name("plugin", "SessionStart")) == advice
    assert run(hook_lines.by_name("plugin", "PreCompact")) == (0, {})


def test_the_powershell_half_has_nothing_that_version_5_lacks():
    for line in (
        windows_line("SessionStart", "h", "p"),
        hook_lines.by_name("plugin", "SessionStart"),
    ):
        assert not {"||", "&&", "??", "?"} & set(line.partition("#>")[2].split())


def test_archiving_goes_on_when_an_upgrade_leaves_the_python_without_ccarchive(installed):
    emptied = program(installed.root / "bin", "python", f'#!/bin/sh\n"{sys.executable}" -S "$@"\n')
    session = installed.session()
    session.turn("Write the parser")

    def hook(event, **fields):
        line = hook_lines.by_interpreter("user", event, str(installed.home), "-I", emptied)
        return installed.hook(event, session, command=line, **fields)

    hook("PreCompact", trigger="manual")
    assert session.id in installed.git("for-each-ref")
    assert "ccarchive install" in hook("SessionStart", source="startup")["systemMessage"]


def test_a_hook_that_ran_and_failed_is_not_run_again(installed):
    installed.hook("PreCompact", installed.session(), status=1, trigger="manual")
    report = installed.run("doctor", status=None).stdout
    assert "No transcript was found" in report
    assert "no JSON" not in report


def test_homebrews_lasting_path_is_named_rather_than_a_version(tmp_path, monkeypatch):
    (tmp_path / "opt" / "python@3.13").mkdir(parents=True)
    lasting = program(tmp_path / "opt" / "python@3.13", "python", "")
    monkeypatch.setattr(sys, "executable", f"{tmp_path}/Cellar/python@3.13/3.13.1/python")
    assert hook_lines.by_interpreter("user", "Stop", "h", "-I").startswith(f"{lasting} -I ")


def test_a_trial_gives_the_home_or_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/none")
    sound = hook_lines.by_interpreter("user", "SessionStart", str(tmp_path), "-I")
    assert trial.run(sound) == trial.Trial(home=str(tmp_path))
    gone = hook_lines.by_interpreter("user", "SessionStart", str(tmp_path), "-I", "/gone/python")
    assert "/gone/python" in trial.run(gone).failure


def test_every_line_is_recognised_and_the_users_own_are_not():
    released = "if command -v ccarchive-hook >/dev/null; then ccarchive-hook project || exit 1; fi"
    lines = [hook_lines.by_name("project", event) for event in ("SessionStart", "PreCompact")]
    assert all(map(hook_lines.is_ours, [released, *lines, windows_line("Stop", "h", "p")]))
    assert not any(map(hook_lines.is_ours, ["ccarchive sync", "echo ccarchive-hook project"]))
