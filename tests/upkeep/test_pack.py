import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ccarchive.base.home import Home
from ccarchive.store import repacking
from ccarchive.upkeep import pack
from ccarchive.upkeep.verify import verify
from tests.support import archives, faults


def test_a_hook_packs_in_the_background_once_enough_has_piled_up(installed):
    sessions = archives.saved_sessions(installed, 2)
    assert not pack.is_due(archives.home_of(installed))
    sessions += archives.saved_sessions(installed, 20)
    expected = archives.contents(installed.home)
    installed.hook("SessionEnd", sessions[0], reason="other")
    installed.settle()
    assert not archives.loose_files(installed)
    assert len([path for path in installed.home.rglob("*") if path.is_file()]) < 30
    assert archives.contents(installed.home) == expected
    installed.git("fsck", "--strict")


def test_small_packs_are_joined(machine):
    for _ in range(9):
        archives.saved_sessions(machine, 1)
        pack.run(archives.home_of(machine))
    assert len(archives.pack_files(machine)) == 2
    assert len(archives.contents(machine.home)) == 9
    machine.git("fsck", "--strict")


def test_a_kill_at_any_step_loses_nothing(machine, monkeypatch):
    (session,) = archives.saved_sessions(machine, 1)
    pack.run(archives.home_of(machine))
    session.turn("more")
    archives.save(machine, session)
    expected = archives.contents(machine.home)
    monkeypatch.setattr(pack, "_MOST_SMALL_PACKS", 0)
    copies = archives.states_during(machine, lambda: pack.run(archives.home_of(machine)))
    assert len(copies) > 12
    for copy in copies:
        assert archives.contents(copy) == expected
        subprocess.run(["git", "-C", copy / "archive.git", "fsck", "--strict"], check=True)
        pack.run(Home(str(copy)))
        report = verify(Home(str(copy)))
        assert (report.snapshots, report.damaged, report.healed) == (2, (), ())
        assert not list(copy.glob("archive.git/staging/*"))


def test_a_capture_in_the_middle_of_it_does_not_wait_and_is_kept(machine, monkeypatch):
    (session,) = archives.saved_sessions(machine, 1)
    delete = repacking.delete

    def capturing(*arguments):
        session.turn("meanwhile")
        archives.save(machine, session, patience=0)
        delete(*arguments)

    monkeypatch.setattr(repacking, "delete", capturing)
    pack.run(archives.home_of(machine))
    assert archives.contents(machine.home)[session.id][1] == session.bytes


def test_packing_in_a_loop_beside_captures_and_readers(machine):
    sessions = archives.saved_sessions(machine, 3)

    def grow(session):
        for number in range(2, 16):
            session.turn("more")
            archives.save(machine, session)
            assert len(archives.contents(machine.home)[session.id]) == number

    with ThreadPoolExecutor() as pool:
        growing = [pool.submit(grow, session) for session in sessions]
        while not all(future.done() for future in growing):
            pack.run(archives.home_of(machine))
    for future in growing:
        future.result()
    assert verify(archives.home_of(machine)).snapshots == 45


def test_an_unreadable_object_is_left_where_it_is(machine):
    (session,) = archives.saved_sessions(machine, 1)
    path = faults.object_path(
        machine, faults.first_frame(machine, archives.save(machine, session).tip)
    )
    faults.flip(path)
    pack.run(archives.home_of(machine))
    assert archives.loose_files(machine) == {path}


@pytest.mark.skipif(not shutil.which("du"), reason="needs du")
def test_disk_use_is_what_du_says(machine):
    archives.saved_sessions(machine, 5)
    kilobytes = int(subprocess.check_output(["du", "-sk", machine.git_dir]).split()[0])
    assert pack.disk_use(archives.home_of(machine)).archive / 1024 == pytest.approx(
        kilobytes, abs=8
    )
