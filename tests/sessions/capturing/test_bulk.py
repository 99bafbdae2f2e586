import errno

import pytest

from ccarchive.sessions.capturing import bulk
from ccarchive.sessions.capturing.capture import SWEEP, Request
from ccarchive.store import packing
from ccarchive.store.repository import Repository
from tests.support import archives, faults


@pytest.fixture
def sessions(machine):
    made = [machine.session() for _ in range(20)]
    for session in made:
        session.turn(f"hello from {session.id}")
    return made


def import_all(machine, sessions, **options):
    requests = [Request(str(session.path), SWEEP, **options) for session in sessions]
    results = list(bulk.capture_all(archives.home_of(machine), requests))
    assert [request for request, _ in results] == requests
    return [result for _, result in results]


def test_imports_write_only_packs_on_several_cores(machine, sessions, monkeypatch):
    monkeypatch.setattr(bulk, "_SHORTEST_BATCH", 7)
    expected = {session.id: [session.bytes] for session in sessions}
    import_all(machine, sessions)
    for session in sessions:
        session.compact()
        expected[session.id] += [expected[session.id][0], session.bytes]
    assert {(r.status, r.compactions) for r in import_all(machine, sessions)} == {("stored", 1)}
    assert archives.contents(machine.home) == expected
    assert len(archives.pack_files(machine)) == 6 and not archives.loose_files(machine)
    assert not list(machine.git_dir.glob("refs/heads/*/*/*"))
    machine.git("fsck", "--strict")


def test_a_hook_that_gets_in_first_keeps_its_snapshot(machine, sessions, monkeypatch):
    move_all, busy, acknowledged = Repository.move_all, sessions[3], []

    def overtaken(*arguments):
        busy.turn("meanwhile")
        acknowledged.append(archives.save(machine, busy, patience=0).tip)
        return move_all(*arguments)

    monkeypatch.setattr(Repository, "move_all", overtaken)
    assert import_all(machine, sessions)[3].tip == acknowledged[0]
    monkeypatch.undo()
    assert machine.json("verify")["healed"] == []
    assert archives.contents(machine.home)[busy.id] == [busy.bytes]


def test_one_bad_session_keeps_no_other_out(machine, sessions):
    sessions[0].path.unlink()
    sessions[1].path.unlink()
    sessions[1].path.mkdir()
    gone, folder, *rest = import_all(machine, sessions)
    assert gone.missing and not folder.missing
    assert sessions[1].id in folder.reason
    assert {result.status for result in rest} == {"stored"}


def test_a_disk_that_is_full_for_a_moment_leaves_no_ref_without_objects(
    machine, sessions, monkeypatch
):
    monkeypatch.setattr(packing, "FULL_BYTES", 5000)
    seal, errors = packing.PackWriter._seal, [OSError(errno.ENOSPC, "No space left on device")]

    def failing_once(writer):
        if errors:
            raise errors.pop()
        return seal(writer)

    monkeypatch.setattr(packing.PackWriter, "_seal", failing_once)
    assert {result.status for result in import_all(machine, sessions)} == {"stored"}
    assert archives.contents(machine.home) == {session.id: [session.bytes] for session in sessions}
    assert not errors


def test_an_audit_heals_a_packed_frame(machine, sessions):
    tip = import_all(machine, sessions)[0].tip
    expected = archives.contents(machine.home)
    faults.flip_packed(machine, faults.first_frame(machine, tip))
    assert import_all(machine, sessions, audit=True)[0].tip == tip
    assert archives.contents(machine.home) == expected


def test_a_kill_at_any_step_is_made_good_by_the_next_import(machine, sessions):
    archives.repository_of(machine).create()
    expected = {session.id: [session.bytes] for session in sessions}
    copies = archives.states_during(machine, lambda: import_all(machine, sessions))
    assert len(copies) >= 4
    for machine.home in copies:
        import_all(machine, sessions)
        assert archives.contents(machine.home) == expected
