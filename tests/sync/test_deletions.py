import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import faults
from tests.support.syncing import decrypted, sessions, work


def test_forget_reaches_the_remote_and_other_machines(network):
    first, second, third = (network.join(name) for name in "abc")
    secret, other = work(first, "the password is swordfish"), work(first, "harmless")
    for machine in (first, second, third):
        machine.run("sync")
    assert "may retain" in second.out("forget", secret.id, "--yes")
    assert "retain" in second.run("sync").stderr
    secret.path.rename(first.root / "aside")
    for machine in (first, third, second, network.join("d")):
        machine.run("sync")
        assert sessions(machine) == {other.id}
        assert machine.restored(other.id) == other.bytes
        assert not faults.holders(machine.home, "swordfish")
        machine.run("verify")
    assert not faults.holders(decrypted(network), "swordfish")
    (first.root / "aside").rename(secret.path)
    first.run("snapshot", "--all")
    assert sessions(first) == {other.id}
    first.run("snapshot", secret.path)
    for machine in (first, second):
        machine.run("sync")
    assert second.restored(secret.id) == secret.bytes


@pytest.mark.parametrize("pushed_first", [True, False])
def test_forget_takes_only_the_snapshots_that_its_preview_showed(by_path, pushed_first):
    first, second = by_path.join("a"), by_path.join("b")
    session = work(first, "previewed")
    for machine in (first, second):
        machine.run("sync")
    second.run("forget", session.id, "--yes")
    session.turn("never previewed")
    first.run("snapshot", session.path)
    for machine in [first] * pushed_first + [second, first, second]:
        machine.run("sync")
    for machine in (first, second, by_path.join("c")):
        (only,) = machine.json("log", session.id)
        assert machine.restored(only["id"]) == session.bytes
        machine.run("verify")


def test_a_new_machine_with_the_live_file_does_not_bring_it_back(by_path):
    first, second = by_path.join("a"), by_path.machine("b")
    session = work(first, "swordfish")
    second.session(session.id).raw(session.bytes)
    first.run("forget", session.id, "--yes")
    first.run("sync")
    second.run("install")
    second.run("sync", by_path.url, "--key", by_path.key)
    assert sessions(second) == set()
    assert not faults.holders(decrypted(by_path), "swordfish")


def test_a_remote_that_forbids_rewriting_still_gets_what_is_new(by_path):
    first = by_path.join("a")
    secret = work(first, "swordfish")
    first.run("sync")
    by_path.git("config", "receive.denyNonFastForwards", "true")
    first.run("forget", secret.id, "--yes")
    new = work(first, "new")
    for _ in range(2):
        assert "Allow forced pushes" in first.error("sync")
    second = by_path.machine("b")
    second.error("sync", by_path.url, "--key", by_path.key)
    assert sessions(second) == {new.id}
    by_path.git("config", "receive.denyNonFastForwards", "false")
    first.run("sync")
    assert not faults.holders(decrypted(by_path), "swordfish")


@pytest.mark.parametrize("archived", [True, False], ids=["hooked", "only in the live file"])
def test_a_session_forgotten_for_its_age_goes_on_elsewhere(by_path, archived):
    first, second = by_path.join("a"), by_path.join("b")
    long_ago = datetime.now(UTC) - timedelta(days=100)
    resumed, idle = second.session(start=long_ago), second.session(start=long_ago)
    for session, text in ((resumed, "an old start"), (idle, "swordfish")):
        session.turn(text)
        second.run("snapshot", session.path)
    for machine in (second, first):
        machine.run("sync")
    resumed.time = datetime.now(UTC) - timedelta(hours=1)
    resumed.turn("resumed today")
    if archived:
        second.run("snapshot", resumed.path)
    first.run("forget", "--older-than", "90d", "--yes")
    first.run("sync")
    told = second.run("sync").stderr
    assert f"{resumed.id} was forgotten for its age, but has gone on" in told
    assert f"Forgot 1 session ({idle.id})" in told
    resumed.turn("and on")
    second.run("snapshot", "--all")
    for machine in (second, first):
        machine.run("sync")
        assert sessions(machine) == {resumed.id}
        assert machine.restored(f"{resumed.id}@now") == resumed.bytes
        assert not faults.holders(machine.home, "swordfish")


def test_what_another_machine_imported_by_itself_goes_too(by_path):
    first, second = by_path.join("a"), by_path.join("b")
    session = work(first, "swordfish")
    twin = second.session(session.id)
    twin.raw(session.bytes)
    second.run("snapshot", twin.path)
    second.run("pin", "swordfish again", "--session", session.id)
    second.run("sync")
    first.run("forget", session.id, "--yes")
    for machine in (first, second):
        machine.run("sync")
        assert not faults.holders(machine.home, "swordfish")
    assert not faults.holders(decrypted(by_path), "swordfish")


def test_a_resumed_copy_of_a_forgotten_session_is_named_on_both_machines(by_path):
    first, second = by_path.join("a"), by_path.join("b")
    session = work(first, "swordfish")
    for machine in (first, second):
        machine.run("sync")
    copy = second.json("restore", f"{session.id}@now", "--resume", "--project", ".")["session"]
    second.run("snapshot", copy)
    first.run("forget", session.id, "--yes")
    first.run("sync")
    for machine in (second, first):
        told = machine.run("sync").stderr
        assert f"{copy} is a fork or restored copy of the forgotten session {session.id}" in told
    assert first.run("sync").stderr == ""


def test_a_purge_sends_only_the_parcel_concerned(by_http):
    first = by_http.join("a")
    secret = work(first, "swordfish")
    first.run("sync")
    large = work(first, random.Random(1).randbytes(400_000).hex())
    first.run("sync")
    first.run("forget", secret.id, "--yes")
    by_http.server.received = by_http.server.sent = 0
    first.run("sync")
    assert by_http.server.received + by_http.server.sent < 20_000
    assert not faults.holders(decrypted(by_http), "swordfish")
    assert by_http.join("b").restored(large.id) == large.bytes


@pytest.mark.parametrize("tagged", [False, True])
def test_a_folder_loses_the_old_parcel_itself_unless_a_tag_needs_it(by_path, tagged):
    by_path.git("config", "core.logAllRefUpdates", "true")
    first = by_path.join("a")
    secret = work(first, "swordfish")
    first.run("sync")
    parcel = by_path.git("rev-parse", "ccarchive:parcels/000000/00000001.age", text=True).strip()
    if tagged:
        by_path.git("tag", "mine", "ccarchive")
    first.run("forget", secret.id, "--yes")
    first.run("sync")
    listed = by_path.git("cat-file", "--batch-all-objects", "--batch-check", text=True)
    assert (parcel in listed) == tagged
    by_path.git("fsck", "--strict")
    by_path.git("gc", "-q")


def test_a_remote_put_back_from_a_backup_is_purged_again(by_path):
    first = by_path.join("a")
    secret, other = work(first, "swordfish"), work(first, "harmless")
    first.run("sync")
    shutil.copytree(by_path.bare, by_path.root / "backup")
    first.run("forget", secret.id, "--yes")
    first.run("sync")
    shutil.rmtree(by_path.bare)
    (by_path.root / "backup").rename(by_path.bare)
    first.run("sync")
    assert sessions(first) == sessions(by_path.join("b")) == {other.id}
    assert not faults.holders(decrypted(by_path), "swordfish")


def test_kills_during_a_purge_lose_nothing_and_leave_nothing(by_path):
    first, second = by_path.join("a"), by_path.join("b")
    secret, other = work(first, "swordfish"), work(first, "harmless")
    for machine in (first, second):
        machine.run("sync")
    first.run("forget", secret.id, "--yes")
    for machine in (first, second):
        step = 0
        while faults.killed_at(machine, step, "sync"):
            step += 4
        assert step > 8
        assert not faults.holders(machine.home, "swordfish")
        assert not faults.holders(decrypted(by_path), "swordfish")
        assert machine.restored(other.id) == other.bytes
    assert by_path.join("c").restored(other.id) == other.bytes


def test_a_purge_keeps_the_only_sound_copy_of_a_damaged_session(by_path):
    first = by_path.join("a")
    secret, damaged = work(first, "swordfish"), work(first, "precious")
    first.run("sync")
    whole, tip = damaged.bytes, first.json("log", damaged.id)[-1]["id"]
    damaged.path.unlink()
    faults.flip(faults.object_path(first, f"{tip}:transcript"))
    first.run("forget", secret.id, "--yes")
    first.run("sync")
    assert not faults.holders(decrypted(by_path), "swordfish")
    assert by_path.join("b").restored(damaged.id) == whole


def test_forget_works_where_the_first_branch_becomes_the_protected_default(by_path):
    """The hook does what GitLab does by default."""
    by_path.hook(
        "update",
        "test -f default || echo $1 > default\n"
        'test $1 != "$(cat default)" || test $2 = ' + "0" * 40 + " || "
        "git merge-base --is-ancestor $2 $3",
    )
    first = by_path.machine("a")
    secret = work(first, "swordfish")
    first.run("sync", by_path.url)
    by_path.key = first.home / "sync.key"
    first.run("forget", secret.id, "--yes")
    first.run("sync")
    assert not faults.holders(decrypted(by_path), "swordfish")
