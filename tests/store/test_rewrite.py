import random
import sqlite3
from contextlib import closing

import pytest

from ccarchive.base.errors import ArchiveError
from ccarchive.base.home import Home
from ccarchive.store import objects, rewrite
from ccarchive.store.branches import SESSIONS
from ccarchive.store.repository import Repository
from ccarchive.upkeep import pack
from ccarchive.upkeep.verify import verify
from tests.support import archives, faults


def remove(machine, session):
    repository = archives.repository_of(machine)
    with repository.writing(session.id):
        rewrite.replace(repository, repository.own(SESSIONS, session.id), None)
    return rewrite.collect(repository)


def secret_session(machine):
    session = machine.session()
    session.turn("the password is swordfish")
    archives.save(machine, session)
    return session


def test_only_the_packs_concerned_are_touched_and_other_sessions_are_not_read(machine, monkeypatch):
    archives.saved_sessions(machine, 30)
    pack.run(archives.home_of(machine))
    untouched = archives.pack_files(machine)
    secret = secret_session(machine)
    archives.saved_sessions(machine, 30)
    pack.run(archives.home_of(machine))
    kept = archives.contents(machine.home)
    del kept[secret.id]
    reads, read = set(), objects.Objects.read
    with monkeypatch.context() as patch:
        patch.setattr(objects.Objects, "read", lambda s, *a: reads.add(a[0]) or read(s, *a))
        assert remove(machine, secret) > 0
    assert len(reads) == 6
    assert untouched < archives.pack_files(machine) and not archives.loose_files(machine)
    assert archives.contents(machine.home) == kept
    assert faults.holders(machine.git_dir, "swordfish") == []
    machine.git("fsck", "--strict")


@pytest.mark.parametrize("cache", ["sound", "cut short", "stale"])
def test_a_frame_that_a_copy_shares_stays_whatever_the_cache_says(machine, cache):
    secret, copy = secret_session(machine), machine.session()
    copy.turn("another start")
    archives.save(machine, copy)
    if cache == "stale":
        pack.run(archives.home_of(machine))
    copy.path.write_bytes(secret.bytes)
    archives.save(machine, copy)
    if cache != "stale":
        pack.run(archives.home_of(machine))
    if cache == "cut short":
        with closing(sqlite3.connect(machine.home / "cache/index.sqlite")) as database, database:
            assert database.execute("UPDATE rows SET value = substr(value, 1, 44)").rowcount == 2
    remove(machine, secret)
    assert archives.contents(machine.home)[copy.id][-1] == secret.bytes


@pytest.mark.parametrize("part", ["ref", "commit", "tree", "frame"])
def test_damage_in_another_session_neither_blocks_it_nor_grows(machine, part):
    secret = secret_session(machine)
    before = archives.loose_files(machine)
    (other,) = archives.saved_sessions(machine, 1, turns=2)
    (ref,) = machine.git_dir.glob(f"refs/heads/sessions/*/{other.id}")
    tip = ref.read_text().strip()
    names = {"commit": tip, "tree": f"{tip}:transcript", "frame": faults.first_frame(machine, tip)}
    if part == "ref":
        ref.unlink()
    else:
        faults.object_path(machine, names[part]).unlink()
    others = archives.loose_files(machine) - before
    remove(machine, secret)
    assert archives.loose_files(machine) == others


def test_a_pack_that_is_past_reading_is_named_and_the_rest_is_deleted(machine):
    archives.saved_sessions(machine, 1)
    pack.run(archives.home_of(machine))
    (path,) = archives.pack_files(machine)
    faults.overwrite(path, path.read_bytes()[:100])
    path.with_suffix(".idx").unlink()
    with pytest.raises(ArchiveError, match=path.name):
        remove(machine, secret_session(machine))
    assert faults.holders(machine.home, "swordfish") == [] and path.exists()


def test_what_a_killed_capture_left_goes_too(machine):
    secret = machine.session()
    secret.turn("harmless so far")
    archives.save(machine, secret)
    secret.turn("swordfish")
    for copy in archives.states_during(machine, lambda: archives.save(machine, secret)):
        repository = Repository(Home(str(copy)))
        with repository.writing(secret.id):
            rewrite.replace(repository, repository.own(SESSIONS, secret.id), None)
        rewrite.collect(repository)
        assert faults.holders(copy, "swordfish") == []


def test_a_hook_goes_on_while_packs_are_copied_and_may_take_up_a_doomed_frame(machine, monkeypatch):
    secret, copy = machine.session(), machine.session()
    secret.turn(random.Random(0).randbytes(20_000).hex())
    archives.save(machine, secret)
    (other,) = archives.saved_sessions(machine, 1)
    pack.run(archives.home_of(machine))
    copy.path.write_bytes(secret.bytes)
    exclusive = Repository.exclusive

    def after_a_hook(repository):
        archives.save(machine, copy, patience=0)
        return exclusive(repository)

    monkeypatch.setattr(Repository, "exclusive", after_a_hook)
    remove(machine, secret)
    assert archives.contents(machine.home) == {other.id: [other.bytes], copy.id: [copy.bytes]}
    machine.git("fsck", "--strict")


@pytest.mark.parametrize("packer", ["ccarchive", "git"])
def test_a_kill_at_any_step_is_finished_by_upkeep(machine, packer):
    secret = secret_session(machine)
    archives.saved_sessions(machine, 2)
    if packer == "git":
        machine.git("gc")
    else:
        pack.run(archives.home_of(machine))
    secret.turn("swordfish again")
    archives.save(machine, secret)
    expected = archives.contents(machine.home)
    copies = archives.states_during(machine, lambda: remove(machine, secret))
    outcomes = set()
    for copy in copies:
        pack.run(Home(str(copy)))
        found = archives.contents(copy)
        assert found.items() <= expected.items() and len(found) >= 2
        assert bool(faults.holders(copy, "swordfish")) == (secret.id in found)
        report = verify(Home(str(copy)))
        assert not report.damaged and not report.healed
        outcomes.add(secret.id in found)
    assert outcomes == {True, False} and len(copies) > 10
