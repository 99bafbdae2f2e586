"""What a snapshot says about its session, and what it costs."""

import os
import shutil
from unittest import mock

import pytest

from ccarchive.store import branches, frames, framing, snapshots
from ccarchive.upkeep import pack
from ccarchive.upkeep.verify import verify
from tests.support import archives
from tests.support.machine import Machine


def latest(machine, session):
    repository = archives.repository_of(machine)
    return snapshots.latest(repository, repository.own(branches.SESSIONS, session.id))


def stored_bytes(machine):
    return sum(path.stat().st_size for path in machine.git_dir.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("change", "title"),
    [("reused id", "Draft the plum newsletter"), ("deleted", "Kiwi"), ("cut", "Kiwi")],
)
def test_only_an_unrelated_conversation_gets_its_own_title(machine, change, title):
    session = machine.session()
    session.turn("Never ship the kiwi exporter untested")
    session.raw(b'{"type":"ai-title","aiTitle":"Kiwi"}\n')
    before = session.compact()
    archives.save(machine, session)
    if change == "cut":
        session.path.write_bytes(session.bytes.removeprefix(before))
    else:
        session.path.unlink()
    if change == "reused id":
        session.last = None
    for _ in range(2):
        session.turn("Draft the plum newsletter")
        archives.save(machine, session)
        assert latest(machine, session).manifest["title"] == title


def test_a_path_typed_in_another_case_is_the_same_session(machine):
    session = machine.session("5a3b-cafe")
    session.turn("hello")
    typed = session.path.with_name("5A3B-CAFE.JSONL")
    real_open = os.open

    def ignoring_case(path, *arguments, **options):
        return real_open(str(path).replace(typed.name, session.path.name), *arguments, **options)

    with mock.patch("os.open", ignoring_case):
        archives.save(machine, mock.Mock(path=typed))
    assert archives.save(machine, session).status == "unchanged"
    assert list(archives.contents(machine.home)) == ["5a3b-cafe"]


def test_among_2000_side_files_a_snapshot_costs_what_changed(machine):
    session = machine.session()
    session.turn("hello")
    folder = session.path.with_suffix("") / "tool-results"
    folder.mkdir(parents=True)
    for number in range(2000):
        (folder / f"{number}.txt").write_text(f"result {number}")
    archives.save(machine, session)
    assert len(archives.loose_files(machine)) == 100
    pack.run(archives.home_of(machine))
    sizes = [stored_bytes(machine)]
    for change in (lambda: session.turn("more"), lambda: (folder / "new.txt").write_text("new")):
        change()
        archives.save(machine, session)
        sizes.append(stored_bytes(machine))
    assert sizes[1] - sizes[0] < 4_000 and sizes[2] - sizes[1] < 10_000
    snapshot = latest(machine, session)
    found = {name: b"".join(snapshot.read(file)) for name, file in snapshot.side_files.items()}
    assert found == {f"tool-results/{path.name}": path.read_bytes() for path in folder.iterdir()}
    machine.git("fsck", "--strict")


def test_a_second_machine_stores_no_frame_again(machine, tmp_path):
    session = machine.session()
    session.turn(os.urandom(60_000).hex())
    archives.save(machine, session)
    session.compact()
    session.turn(os.urandom(60_000).hex())
    archives.save(machine, session)
    second = Machine(tmp_path / "second")
    shutil.copytree(machine.home, second.home)
    archives.repository_of(second).adopt_origin("b" * 12)
    assert archives.save(second, session).status == "unchanged"
    before = stored_bytes(second)
    session.turn("one line more")
    assert archives.save(second, session).compactions == 1
    assert stored_bytes(second) - before < 6_000
    snapshot = latest(second, session)
    assert b"".join(snapshot.read(snapshot.main)) == session.bytes
    assert not verify(archives.home_of(second)).damaged


def test_a_long_backlog_is_compressed_on_other_threads_to_the_same_bytes(machine, monkeypatch):
    monkeypatch.setattr(framing, "_LONG_BACKLOG", 1000)
    monkeypatch.setattr(frames, "MAX_BYTES", 900)
    session, expected = machine.session(), []
    for number in range(15):
        for _ in range(number + 1):
            session.turn(f"step {number}")
        expected += [session.compact(), session.bytes]
    archives.save(machine, session)
    assert archives.contents(machine.home) == {session.id: expected}
