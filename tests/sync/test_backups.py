import random
import shutil

import pytest

from tests.support import faults
from tests.support.syncing import sessions, work


def test_a_copied_archive_does_not_overwrite_its_original(by_path):
    first, second = by_path.join("a"), by_path.machine("b")
    here = work(first, "the shared start")
    first.run("sync")
    shutil.copytree(first.home, second.home)
    there = second.session(here.id)
    there.raw(here.bytes)
    here.turn("left")
    first.run("sync")
    there.turn("right")
    second.run("snapshot", there.path)
    for machine in (second, first):
        machine.run("sync")
    held = {first.restored(row["id"]) for row in first.json("log", here.id)}
    assert {here.bytes, there.bytes} <= held


def test_a_lost_branch_and_a_lost_mirror_come_back(by_path):
    first = by_path.join("a")
    session = work(first, "hello")
    first.run("sync")
    original = session.bytes
    session.path.unlink()
    for folder in (
        "archive.git/objects",
        "archive.git/refs/heads/sessions",
        "sync/ccarchive-mirror.git/objects",
    ):
        shutil.rmtree(first.home / folder)
    first.run("sync")
    assert first.restored(session.id) == original


def test_an_archive_put_back_from_a_backup_does_not_roll_the_remote_back(by_path):
    first = by_path.join("a")
    session = work(first, "old")
    first.run("sync")
    shutil.copytree(first.git_dir, first.root / "backup")
    session.turn("new")
    first.run("sync")
    whole = session.bytes
    session.path.unlink()
    shutil.rmtree(first.git_dir)
    (first.root / "backup").rename(first.git_dir)
    first.run("sync")
    assert first.restored(session.id) == by_path.join("b").restored(session.id) == whole


@pytest.mark.parametrize("hook_first", [False, True])
def test_a_home_put_back_from_a_backup_lists_and_sends_each_session_once(by_http, hook_first):
    first = by_http.join("a")
    first.run("install")
    noise = random.Random(1)
    idle, session = (work(first, noise.randbytes(100_000).hex()) for _ in range(2))
    first.run("sync")
    shutil.copytree(first.home, first.root / "backup")
    before = session.compact()
    first.run("sync")
    shutil.rmtree(first.home)
    (first.root / "backup").rename(first.home)
    session.turn("after the backup was put back")
    if hook_first:
        first.run("snapshot", session.path)
    whole = session.bytes
    if hook_first:
        session.path.unlink()
    by_http.server.received = 0
    first.run("sync")
    assert by_http.server.received < 10_000
    for machine in (first, by_http.join("b")):
        listed = [row["session"] for row in machine.json("log", "--all")]
        assert sorted(listed) == sorted([idle.id, session.id])
        events = [row["event"] for row in machine.json("log", session.id)]
        assert events.count("pre-compact") == 1
        assert machine.restored(f"{session.id}@1:pre") == before
        assert machine.restored(f"{session.id}@now") == whole
        machine.run("verify")


@pytest.mark.parametrize("what", ["frame", "tree", "commit"])
def test_verify_repairs_from_the_remote(network, what):
    first = network.join("a")
    session = work(first, "precious")
    first.run("sync")
    whole, tip = session.bytes, first.json("log", session.id)[-1]["id"]
    session.path.unlink()
    names = {"frame": faults.first_frame(first, tip), "tree": f"{tip}:transcript", "commit": tip}
    faults.flip(faults.object_path(first, names[what]))
    first.run("verify")
    assert first.restored(session.id) == whole
    first.git("fsck", "--strict")


def test_damaged_notes_of_the_last_sync_cost_nothing(by_path):
    first = by_path.join("a")
    session = work(first, "hello")
    first.run("sync")
    (first.home / "sync/ccarchive-mirror.git/ledger.sqlite").write_bytes(b"junk" * 1000)
    assert first.out("sync") == "Up to date.\n"
    assert sessions(by_path.join("b")) == {session.id}
