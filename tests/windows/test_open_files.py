"""Windows refuses to replace or delete a file that any process has open."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from ccarchive.base import system
from ccarchive.base.home import Home
from ccarchive.store import refs
from tests.support import archives, faults
from tests.support.cleanup import archived, old_session, write
from tests.support.machine import REPOSITORY
from tests.support.platforms import windows_only

pytestmark = windows_only
KEY = "ghp_" + "x7Kq2LmN9pRs4TvW8yZa1BcD3eFg5HjK6nQt"


def scanned(machine, *arguments, module="ccarchive", given=""):
    """Returns the names of the files that Windows refused to change at first."""
    log = write(machine.root / "refused", "")
    scanner = REPOSITORY / "tests" / "support" / "scanner.py"
    result = subprocess.run(
        [sys.executable, "-P", scanner, log, module, *arguments],
        input=given.encode(),
        cwd=machine.project,
        env=machine.env,
        capture_output=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return log.read_text("utf-8")


@pytest.fixture
def session(machine):
    made = machine.session()
    made.turn(f"the swordfish is {KEY}")
    archives.save(machine, made)
    return made


def test_a_hook_keeps_its_snapshot(machine, session):
    session.turn("more")
    given = machine.payload("PreCompact", session, trigger="manual")
    assert session.id in scanned(
        machine, "user", machine.home, module="ccarchive.hook", given=given
    )
    assert archives.contents(machine.home)[session.id][-1] == session.bytes


def test_restore(machine, session):
    target = write(machine.project / "copy.jsonl")
    assert target.name in scanned(machine, "restore", session.id, "-o", target, "--force")
    assert target.read_bytes() == session.bytes


def test_uninstall(installed):
    assert "settings.json" in scanned(installed, "uninstall")
    assert not faults.holders(installed.config / "commands", "ccarchive")
    assert "ccarchive" not in (installed.config / "settings.json").read_text("utf-8")


def test_forget_leaves_nothing(machine, session):
    session.subagent("a").turn("swordfish")
    machine.run("search", "swordfish")
    machine.run("restore", session.id)
    session.path.unlink()
    assert "restored" in scanned(machine, "forget", session.id, "--yes")
    assert faults.holders(machine.home, "swordfish") == []


def test_erase_leaves_nothing(machine, session):
    (listed,) = machine.json("secrets")["secrets"]
    machine.run("restore", session.id)
    session.path.unlink()
    assert "objects" in scanned(machine, "erase", listed["id"], "--yes")
    assert faults.holders(machine.home, KEY) == []
    assert b"swordfish" in machine.restored(session.id)


def test_held_files_are_let_go(machine):
    session = old_session(machine)
    machine.run("install")
    assert faults.holders(machine.home / "held", "From long ago")
    assert "held" in scanned(machine, "snapshot", "--all")
    assert archived(machine) == {session.id}
    assert not faults.holders(machine.home / "held", "From long ago")


def test_sync(machine, session):
    remote = machine.root / "drive"
    remote.mkdir()
    scanned(machine, "sync", remote)
    machine.run("forget", session.id, "--yes")
    assert scanned(machine, "sync")
    assert machine.out("sync") == "Up to date.\n"


def values_read_during(writes, read):
    found = set()
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(writes)
        while not writer.done():
            found.add(read())
            time.sleep(0.002)
        writer.result()
    return found


def test_neither_the_writer_nor_a_reader_of_a_ref_fails(machine, session):
    session.turn("more")
    root = str(machine.git_dir)
    ((name, first),) = refs.under(root, "refs/heads/sessions").items()
    archives.save(machine, session)
    second = refs.under(root, "refs/heads/sessions")[name]

    def writes():
        for tip in [first, second] * 30:
            system.write_file(f"{root}/{name}", [f"{tip}\n".encode()], staging=root)

    assert values_read_during(writes, lambda: refs.read(root, name)) == {first, second}


def test_state_is_never_taken_for_absent_while_it_is_written(machine):
    home = Home(str(machine.home))
    home.save("state/note", 0)

    def writes():
        for number in [1, 0] * 30:
            home.save("state/note", number)

    assert values_read_during(writes, lambda: home.load("state/note")) == {0, 1}


@pytest.mark.parametrize("change", ["deleted", "moved aside", "cut"])
def test_claude_code_can_change_a_transcript_that_is_being_read(machine, monkeypatch, change):
    session = machine.session()
    session.turn("hello")
    live, open_regular, changed = session.bytes, system.open_regular, []

    def open_then_change(path, *arguments, **options):
        file = open_regular(path, *arguments, **options)
        if path.endswith(session.path.name) and not changed:
            if change == "deleted":
                session.path.unlink()
            elif change == "moved aside":
                session.path.rename(machine.root / "aside")
                session.path.write_bytes(live)
            else:
                session.path.write_bytes(b"")
            changed.append(path)
        return file

    monkeypatch.setattr(system, "open_regular", open_then_change)
    with suppress(FileNotFoundError):  # a second look finds it gone
        archives.save(machine, session)
    assert changed
    if change == "moved aside":
        assert archives.contents(machine.home) == {session.id: [live]}
