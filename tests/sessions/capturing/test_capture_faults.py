import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from ccarchive.base.home import Home
from tests.support import faults
from tests.support.machine import Machine
from tests.support.platforms import posix_only


@contextmanager
def small_disk(folder):
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "none", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield lambda option: subprocess.run(
            ["mount", "-o", f"remount,{option}", folder], check=True
        )
    finally:
        subprocess.run(["umount", "-l", folder], check=True)


def test_kill_9_at_every_step_of_a_first_and_a_later_capture(tmp_path):
    step, killed = 0, True
    while killed:
        machine = Machine(tmp_path / str(step))
        session = machine.session()
        session.turn("one")
        faults.killed_at(machine, step, "snapshot", session.path)
        machine.run("snapshot", session.path)
        acknowledged = session.bytes
        session.compact()
        killed = faults.killed_at(machine, step, "snapshot", session.path)
        rows = machine.json("log", session.id)
        assert [row["event"] for row in rows] == ["manual", "pre-compact", "post-compact"]
        assert [machine.restored(rows[i]["id"]) for i in (0, 2)] == [acknowledged, session.bytes]
        machine.git("fsck", "--strict")
        step += 1
    assert step > 10


@posix_only
def test_objects_are_synced_before_the_ref_names_them(machine, monkeypatch):
    from ccarchive.base.config import Config
    from ccarchive.sessions.capturing.capture import Request, capture
    from ccarchive.store.repository import Repository

    session = machine.session()
    session.turn("hello")
    unsynced, synced, at_ref = set(), set(), []
    replace, fsync = os.replace, os.fsync

    def replaced(source, target):
        if "archive.git" in target:
            assert os.stat(source).st_ino in synced
            at_ref.extend([set(unsynced)] * ("refs" in target))
            unsynced.add(os.stat(os.path.dirname(target)).st_ino)
        replace(source, target)

    def fsynced(descriptor):
        fsync(descriptor)
        synced.add(os.fstat(descriptor).st_ino)
        unsynced.discard(os.fstat(descriptor).st_ino)

    repository = Repository(Home(str(machine.home)))
    repository.create()
    monkeypatch.setattr(os, "replace", replaced)
    monkeypatch.setattr(os, "fsync", fsynced)
    capture(repository, Config({}), Request(str(session.path), "manual"))
    assert at_ref == [set()] and not unsynced


def test_sixteen_hooks_at_once_on_a_new_archive(installed):
    shutil.rmtree(installed.home)
    sessions = [installed.session() for _ in range(4)]
    for session in sessions:
        session.turn("one")
        session.compact()
    with ThreadPoolExecutor(16) as pool:
        replies = list(
            pool.map(lambda s: installed.hook("PreCompact", s, trigger="manual"), sessions * 4)
        )
    assert replies == [{}] * 16
    for session in sessions:
        whole = session.bytes
        session.path.unlink()
        assert [r["event"] for r in installed.json("log", session.id)] == [
            "pre-compact",
            "post-compact",
        ]
        assert installed.restored(f"{session.id}@1:post") == whole
    installed.git("fsck", "--strict")


def test_a_session_being_imported_holds_up_no_other(installed):
    busy, other = installed.session(), installed.session()
    other.turn("hello")
    home = Home(str(installed.home))
    with home.lock("archive", shared=True), home.lock(f"key-{busy.id}"), home.lock("sweep"):
        installed.hook("PreCompact", other, trigger="manual")
        assert other.id in installed.git("for-each-ref")


def test_a_write_that_fails_halfway_loses_nothing(installed):
    resource = pytest.importorskip("resource", reason="needs a limit on the size of files")
    session = installed.session()
    session.turn("small")
    installed.hook("PreCompact", session, trigger="manual")
    first = session.bytes
    session.turn(os.urandom(100_000).hex())

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert installed.hook("PreCompact", session, status=1, preexec_fn=limit, trigger="manual") == {}
    assert "File too large" in installed.out("doctor", status=1)
    assert [installed.restored(r["id"]) for r in installed.json("log", session.id)] == [
        first,
        session.bytes,
    ]


@pytest.mark.parametrize("fault", ["full", "read-only"])
@posix_only
def test_a_full_or_read_only_disk(machine, fault):
    with small_disk(machine.home) as remount:
        machine.run("install")
        session = machine.session()
        session.turn("needle")
        before = session.compact()
        machine.hook("PreCompact", session, trigger="manual")
        if fault == "full":
            subprocess.run(["cp", "/dev/zero", machine.home / "filler"], capture_output=True)
        else:
            remount("ro")
        cause = "No space left" if fault == "full" else "Read-only"
        session.turn("more")
        assert machine.hook("PreCompact", session, status=1, trigger="manual") == {}
        for source in ("compact", "startup"):
            assert cause in json.dumps(machine.hook("SessionStart", session, source=source))
        machine.settle()
        assert cause in machine.error("snapshot", session.path)
        assert cause in machine.out("doctor", status=1).replace("\n         ", " ")
        assert machine.restored(session.id) == before
        assert machine.json("diff")["compaction"] == 1
        assert len(machine.json("search", "needle")) == 1
        machine.run("verify")
        remount("rw,size=9m")
        assert machine.restored(f"{session.id}@now") == session.bytes
        machine.git("fsck", "--strict")
