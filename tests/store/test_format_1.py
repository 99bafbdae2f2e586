"""What was stored in format 1 opens, whole."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from ccarchive.base.home import Home
from ccarchive.base.projects import Project
from ccarchive.memory.handoff import delivery
from ccarchive.sessions import pins
from ccarchive.store.repository import Repository
from ccarchive.upkeep import pack
from ccarchive.upkeep.verify import verify
from tests.support import archives, faults
from tests.support.machine import Machine

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())


@pytest.fixture
def frozen(machine):
    with tarfile.open(FIXTURE / "archive-and-remote.tar.gz") as bundle:
        bundle.extractall(machine.root, filter="data")
    return machine


def assert_holds(machine, sessions):
    assert {row["session"] for row in machine.json("log", "--all")} == set(sessions)
    for session in sessions:
        rows = {row["id"]: row for row in machine.json("log", session)}
        assert len(rows) == len(EXPECTED["log"][session])
        for expected in EXPECTED["log"][session]:
            assert expected.items() <= rows[expected["id"]].items()
            assert (
                hashlib.sha256(machine.restored(expected["id"])).hexdigest() == expected["sha256"]
            )
    first = next(row["id"] for row in EXPECTED["log"]["whole"] if row["event"] == "post-compact")
    assert machine.json("diff", first)["lost"][0]["text"] == "Never touch the billing tables."
    assert machine.json("diff", "whole/a1")["removed"][0]["text"] == "look around"
    side_files = machine.json("restore", first)["files"]
    assert {Path(path).name for path in side_files} == {
        "agent-a1.jsonl",
        "big.txt",
        "1.json",
        "own.md",
    }
    forgotten = machine.session("forgotten")
    forgotten.turn("it goes on")
    assert "1 forgotten session" in machine.run("snapshot", "--all").stderr


def test_the_archive(frozen):
    assert_holds(frozen, EXPECTED["log"])
    assert [damage["key"] for damage in frozen.json("verify", status=1)["damaged"]] == ["set-aside"]
    assert frozen.out("config", "get", "exclude") == '["/home/user/private"]\n'
    home, folder = Home(str(frozen.home)), "/home/user/desktop/project"
    project = Project(folder, "", folder)
    assert [pin.text for pin in pins.active(Repository(home), project, ["whole"])] == [
        "a project pin",
        "a session pin",
    ]
    assert "step 8" in delivery.take(home, project, hours=1e9).for_model


def test_its_spare_copies_and_its_next_snapshot(frozen):
    shutil.rmtree(frozen.git_dir / "refs" / "heads" / "sessions")
    frozen.run("verify", status=1)
    revived = frozen.session("revived")
    revived.raw(frozen.restored("revived"))
    revived.turn("it goes on")
    assert [row["id"] for row in frozen.json("log", "revived")][:-1] == [
        r["id"] for r in EXPECTED["log"]["revived"]
    ]
    assert frozen.restored("revived") == revived.bytes


def test_the_remote(frozen, tmp_path):
    fresh = Machine(tmp_path / "fresh")
    fresh.run("sync", frozen.root / "remote.git", "--key", frozen.home / "sync.key")
    assert_holds(fresh, EXPECTED["synced"])
    fresh.run("verify")


def test_upkeep_uses_up_the_spare_copies_and_packs_it_whole(frozen):
    faults.object_path(frozen, f"{EXPECTED['log']['whole'][-1]['id']}:manifest.json").unlink()
    assert pack.is_due(archives.home_of(frozen))
    pack.run(archives.home_of(frozen))
    assert not (frozen.git_dir / "spare").exists()
    assert_holds(frozen, EXPECTED["log"])


def test_forget_leaves_no_spare_copy_and_brings_nothing_back(frozen):
    title = archives.repository_of(frozen).objects.read_commit(EXPECTED["log"]["whole"][-1]["id"])
    words = title.subject.partition("whole ")[2]
    assert any("spare" in path for path in faults.holders(frozen.home, words))
    frozen.run("forget", "whole", "--yes")
    assert faults.holders(frozen.home, words) == []
    pack.run(archives.home_of(frozen))
    assert set(archives.contents(frozen.home)) == set(EXPECTED["log"]) - {"whole"}


def test_verify_does_away_with_a_stand_in(frozen):
    before = archives.contents(frozen.home)
    assert "refs/replace/" in frozen.git("for-each-ref", "refs/replace")
    verify(archives.home_of(frozen))
    assert frozen.git("for-each-ref", "refs/replace") == ""
    assert archives.contents(frozen.home) == before
    frozen.git("rev-list", "--objects", "--branches=sessions/*/repaired")
