import os
import string
import subprocess
import sys
from pathlib import Path

import pytest

from ccarchive.base.long_paths import reachable
from tests.support import archives
from tests.support.cleanup import archived, write
from tests.support.machine import Machine
from tests.support.platforms import windows_only

pytestmark = windows_only

# Neither wine nor a Windows with long paths switched on has the limit.
WITH_THE_LIMIT = r"""
import runpy, sys
def limit(event, arguments):
    if event in ("open", "os.scandir", "os.mkdir", "os.rename", "os.remove", "os.link"):
        for path in arguments[:2]:
            if isinstance(path, str) and len(path) >= 260 and not path.startswith("\\\\?\\"):
                raise FileNotFoundError(2, "Too long", path)
sys.addaudithook(limit)
runpy.run_module("ccarchive", run_name="__main__")
"""


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn("hello")
    return made


def test_a_missing_drive_is_named(machine, session):
    archives.save(machine, session)
    drive = next(f"{d}:\\" for d in string.ascii_uppercase[4:] if not os.path.exists(f"{d}:\\"))
    assert f"no drive {drive}" in machine.error("restore", session.id, "-o", f"{drive}a\\b.jsonl")
    assert drive in machine.error("show", session.id, "-o", f"{drive}a\\b.txt")
    assert drive in machine.error("install", env={"CCARCHIVE_HOME": f"{drive}a\\archive"})


@pytest.mark.parametrize("variable", ["USERPROFILE", "TEMP", "PUBLIC"])
def test_a_shared_folder_is_not_taken_over_as_the_home(machine, variable):
    shared = machine.root / "shared"
    shared.mkdir()
    variables = {variable: str(shared), "CCARCHIVE_HOME": str(shared).upper()}
    assert "folder of its own" in machine.error("install", env=variables)
    assert not (shared / "archive.git").exists()


def test_a_path_in_upper_case_names_the_same_session(installed, session):
    installed.run("snapshot", str(session.path).upper())
    session.turn("more")
    installed.hook("PreCompact", session, trigger="manual")
    assert archived(installed) == {session.id}
    assert installed.json("verify") == {"sessions": 1, "snapshots": 2, "healed": [], "damaged": []}
    assert len(installed.json("log", cwd=str(installed.project).upper())) == 1


def test_an_exclusion_as_git_bash_spells_it(installed, session):
    drive, _, rest = installed.project.as_posix().partition(":")
    installed.run("config", "add", "exclude", f"/{drive.lower()}{rest}")
    other = installed.session(project=installed.root / "other")
    other.turn("hello")
    installed.hook("PreCompact", session, trigger="manual")
    installed.run("snapshot", "--all")
    assert archived(installed) == {other.id}


def test_a_side_file_past_260_characters_is_archived_and_restored(machine, session):
    name = "n" * 240 + ".txt"
    write(Path(reachable(str(session.path.with_suffix("") / "tool-results" / name))), "long")
    for arguments in (["snapshot", "--all"], ["restore", session.id, "-o", "copy.jsonl"]):
        line = [sys.executable, "-P", "-c", WITH_THE_LIMIT, *arguments]
        subprocess.run(line, cwd=machine.project, env=machine.env, check=True, timeout=120)
    restored = machine.project / "copy" / "tool-results" / name
    assert Path(reachable(str(restored))).read_bytes() == b"long"


def test_text_and_names_outside_the_code_page(tmp_path):
    """In code page 932 the second byte of 表 is a backslash, and neither é nor 🙂 exists."""
    awkward = "表示 é 🙂"
    machine = Machine(tmp_path.resolve() / awkward, project=awkward)
    assert awkward in machine.out("install")
    machine.run("config", "add", "exclude", machine.root / "ソ")
    assert "ソ" in machine.out("config", "get", "exclude")
    session = machine.session()
    session.turn(f"Never rename {awkward} in the invoices.")
    machine.run("pin", f"Keep {awkward}", "--session", session.id)
    machine.hook("PreCompact", session, trigger="manual")
    before = session.compact()
    reply = machine.hook("SessionStart", session, source="compact")
    assert f"Keep {awkward}" in reply["hookSpecificOutput"]["additionalContext"]
    for command in (["diff"], ["show"], ["log"], ["search", "表示"], ["doctor"]):
        assert awkward in machine.out(*command), command
    assert machine.restored(f"{session.id}@1:pre") == before
    machine.settle()
