"""What release 0.1 set up goes on working when ccarchive is upgraded in the same environment."""

import os
import subprocess
import sys

import pytest

from tests.support import machine as machines
from tests.support.machine import BIN, REPOSITORY, Machine
from tests.support.platforms import posix_only

RELEASE = "6016671f4b4997f4d92854800e4f9cf2c66dab0a"
RULE = "Never use floats for money."

pytestmark = [
    posix_only,
    pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages; set CI=1"),
]


def test_an_upgrade_in_place(tmp_path, monkeypatch):
    def uv(*arguments):
        cache = ["--cache-dir", tmp_path / "uv"]
        subprocess.run([BIN / "uv", "-q", *cache, *arguments], cwd=tmp_path, check=True)

    environment, remote = tmp_path / "environment", tmp_path / "remote"
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, f"git+{REPOSITORY.as_uri()}@{RELEASE}")
    monkeypatch.setattr(machines, "BIN", environment / "bin")
    machine = Machine(tmp_path.resolve() / "machine")
    (private := machine.root / "private").mkdir()
    remote.mkdir()
    machine.run("install")
    machine.run("config", "add", "exclude", private)
    machine.run("config", "set", "timestamps", "true")
    machine.run("pin", "a pin from before")
    session, forgotten = machine.session(), machine.session()
    session.turn(RULE)
    forgotten.turn("walrus forgotten")
    first = session.compact()
    machine.hook("PreCompact", session, trigger="manual")
    machine.run("forget", forgotten.id, "--yes")
    machine.run("search", "floats")
    machine.run("sync", remote)
    before = {name: machine.json(*name.split()) for name in ("log", f"log {session.id}", "diff")}
    settings = (machine.config / "settings.json").read_bytes()

    uv("pip", "install", "--python", environment, "--reinstall-package", "ccarchive", REPOSITORY)

    for name in ("log", f"log {session.id}"):
        for old, new in zip(before[name], machine.json(*name.split()), strict=True):
            assert old.items() <= new.items()
    assert before["diff"].keys() <= machine.json("diff").keys()
    machine.session(project=private).turn("walrus private")
    session.turn("Go on with the importer.")
    machine.hook("PreCompact", session, trigger="manual")
    started = machine.hook("SessionStart", session, source="compact")
    given = started["hookSpecificOutput"]["additionalContext"]
    assert RULE in given and "a pin from before" in given
    assert "local time" in str(machine.hook("UserPromptSubmit", session, prompt="hello"))
    second = session.compact()
    machine.hook("SessionEnd", session)
    machine.settle()
    assert machine.json("search", "walrus", "--all") == []
    assert (machine.config / "settings.json").read_bytes() == settings
    assert "ccarchive install" in machine.out("doctor", status=None)
    machine.run("install")
    machine.run("sync")
    machine.run("doctor")
    machine.run("verify")
    machine.git("fsck", "--strict")
    machine.settle()

    other = Machine(tmp_path.resolve() / "other")
    other.run("sync", remote, "--key", machine.home / "sync.key")
    assert [other.restored(f"{session.id}@{n}:pre") for n in (1, 2)] == [first, second]
    assert [row["session"] for row in other.json("log", "--all")] == [session.id]
