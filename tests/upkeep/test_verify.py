import shutil
from unittest import mock

import pytest

from ccarchive.store import branches, compression, documents, snapshots
from ccarchive.upkeep import pack
from ccarchive.upkeep.verify import Report, verify
from tests.support import archives, faults

HARMS = {
    "flipped": faults.flip,
    "emptied": lambda path: faults.overwrite(path, b""),
    "deleted": lambda path: path.unlink(),
}


class Archive:
    """Two sessions; the first has a compaction, a side file and a pin."""

    def __init__(self, machine):
        self.machine, self.session = machine, machine.session()
        (self.other,) = archives.saved_sessions(machine, 1)
        self.session.turn("one")
        self.session.compact()
        self.session.turn("two")
        self.session.subagent("a").turn("side")
        self.tip = archives.save(machine, self.session).tip
        repository = archives.repository_of(machine)
        with repository.writing(self.session.id):
            documents.write(repository, branches.PINS, self.session.id, {"pins": [], "removed": []})
        self.ids = machine.git("rev-list", "--reverse", self.tip).split()
        self.refs = machine.git("for-each-ref")
        self.contents = archives.contents(machine.home)

    def name(self, structure):
        machine, tip = self.machine, self.tip
        pins = machine.git("for-each-ref", "--format=%(objectname)", "refs/heads/pins").strip()
        return {
            "commit": tip,
            "earlier commit": f"{tip}~1",
            "tree": f"{tip}^{{tree}}",
            "manifest": f"{tip}:manifest.json",
            "compactions": f"{tip}:compactions.json",
            "file list": f"{tip}:files.json",
            "file tree": f"{tip}:transcript",
            "frame tree": f"{tip}:transcript/000000",
            "pins": f"{pins}:document.json",
            "frame": faults.first_frame(machine, tip),
            "last frame": machine.git("ls-tree", "-r", "--object-only", f"{tip}:transcript")[
                -41:-1
            ],
            "side frame": faults.first_frame(machine, tip, "files"),
        }[structure]

    def path(self, structure):
        if structure.endswith("ref"):
            kind = {"ref": "sessions", "pins ref": "pins"}[structure]
            return next(self.machine.git_dir.glob(f"refs/heads/{kind}/*/{self.session.id}"))
        return faults.object_path(self.machine, self.name(structure))

    def verify(self):
        return verify(archives.home_of(self.machine))

    def assert_heals(self):
        """To the very same ids."""
        report = self.verify()
        assert report.healed and not report.damaged
        self.assert_whole()

    def assert_whole(self):
        assert self.verify() == Report(sessions=2, snapshots=4)
        assert self.machine.git("for-each-ref") == self.refs
        assert archives.contents(self.machine.home) == self.contents
        self.machine.git("fsck", "--strict")


@pytest.fixture
def archive(machine):
    return Archive(machine)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("structure", ["commit", "earlier commit", "ref", "pins ref"])
def test_commits_and_refs_are_made_again_from_the_snapshots(archive, structure, harm):
    archive.session.path.unlink()
    HARMS[harm](archive.path(structure))
    archive.assert_heals()


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", ["HEAD", "ccarchive-origin", "ccarchive-format", "config"])
def test_scaffolding_is_written_again(archive, name, harm):
    HARMS[harm](archive.machine.git_dir / name)
    assert f"Rewrote {name}." in archive.verify().notes
    archive.assert_whole()


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("structure", ["frame", "side frame", "file tree", "frame tree"])
def test_files_are_healed_from_the_live_ones(archive, structure, harm):
    HARMS[harm](archive.path(structure))
    archive.assert_heals()


@pytest.mark.parametrize("structure", ["frame", "frame tree", "earlier commit"])
def test_damage_inside_a_pack_is_healed(archive, structure):
    pack.run(archives.home_of(archive.machine))
    faults.flip_packed(archive.machine, archive.name(structure))
    archive.assert_heals()


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("pattern", ["objects/pack/*.idx", "packed-refs"])
def test_a_packs_index_and_the_packed_refs_are_made_again(archive, pattern, harm):
    pack.run(archives.home_of(archive.machine))
    shutil.rmtree(archive.machine.config)
    (path,) = archive.machine.git_dir.glob(pattern)
    if (pattern, harm) == ("packed-refs", "flipped"):
        path.write_bytes(path.read_bytes().replace(archive.tip.encode(), b"\0" * 40))
    else:
        HARMS[harm](path)
    assert not archive.verify().damaged
    archive.assert_whole()


def test_anything_is_healed_from_the_sync_remote(archive):
    machine = archive.machine
    (machine.root / "remote").mkdir()
    machine.run("sync", machine.root / "remote")
    archive.refs = machine.git("for-each-ref")
    shutil.rmtree(machine.config)
    structures = ["tree", "manifest", "compactions", "file list", "frame tree", "pins", "frame"]
    for path in [archive.path(structure) for structure in structures]:
        faults.flip(path)
    (machine.root / "remote").rename(machine.root / "unplugged")
    assert "remote could not be asked" in machine.error("verify")
    (machine.root / "unplugged").rename(machine.root / "remote")
    assert "Healed" in machine.out("verify")
    archive.assert_whole()


def test_damage_beyond_repair_names_its_snapshots_and_leaves_the_rest_usable(archive):
    machine, session = archive.machine, archive.session
    archive.path("last frame").unlink()
    session.path.unlink()
    report = machine.out("verify", status=1)
    assert [oid in report for oid in archive.ids] == [False, False, True]
    assert machine.out("restore", archive.tip, "-o", "-", status=1) == ""
    assert "ccarchive verify" in machine.error("restore", archive.tip, "-o", "copy.jsonl")
    assert list(machine.project.iterdir()) == []
    assert machine.restored(archive.ids[1]) == archive.contents[session.id][1]
    repository = archives.repository_of(machine)
    branch = repository.own(branches.SESSIONS, session.id)
    assert snapshots.newest_sound(repository, branch).id == archive.ids[1]
    machine.run("forget", archive.other.id, "--yes")
    assert machine.restored(archive.ids[1]) == archive.contents[session.id][1]


def test_a_live_file_with_other_bytes_heals_nothing(archive):
    faults.flip(archive.path("frame"))
    archive.session.path.write_bytes(archive.session.bytes.replace(b'"one"', b'"uno"'))
    (damage,) = archive.verify().damaged
    assert damage.snapshots == archive.ids


def test_another_valid_object_in_a_frames_place_is_noticed(archive):
    faults.overwrite(archive.path("frame"), archive.path("side frame").read_bytes())
    assert "does not match its id" in archive.machine.error("restore", archive.tip, "-o", "-")


def test_a_frame_from_another_zstd_release_makes_the_branch_be_rewritten(machine):
    session = machine.session()
    for number in range(30):
        session.turn(f"words {number * 7919}")
    compress = compression.compress
    with mock.patch.object(compression, "compress", lambda data: compress(data, 1)):
        tip = archives.save(machine, session).tip
    identity = machine.git("rev-parse", f"{tip}^{{tree}}").strip()
    faults.flip(faults.object_path(machine, faults.first_frame(machine, tip)))
    assert "Healed" in machine.out("verify")
    repository = archives.repository_of(machine)
    snapshot = snapshots.latest(repository, repository.own(branches.SESSIONS, session.id))
    assert (snapshot.id != tip, snapshot.identity, snapshot.altered) == (True, identity, False)
    assert archives.contents(machine.home) == {session.id: [session.bytes]}
    assert machine.git("fsck", "--strict") == "" and "replace" not in machine.git("for-each-ref")


@pytest.mark.parametrize("structure", ["commit", "frame tree", "frame"])
def test_a_snapshot_repairs_what_it_builds_on(archive, structure):
    archive.path(structure).unlink()
    archive.session.turn("three")
    tip = archives.save(archive.machine, archive.session, audit=True).tip
    assert archive.machine.git("rev-list", "--reverse", tip).split() == [*archive.ids, tip]
    assert archive.verify() == Report(sessions=2, snapshots=5)


def test_archiving_goes_on_past_a_manifest_that_is_lost_for_good(archive):
    machine, session = archive.machine, archive.session
    faults.flip(archive.path("manifest"))
    session.turn("three")
    machine.run("snapshot", session.path)
    assert machine.restored(f"{session.id}@now") == session.bytes
    assert machine.restored(archive.ids[0]) == archive.contents[session.id][0]
    assert [damage.snapshots for damage in archive.verify().damaged] == [[archive.tip]]
    machine.run("forget", session.id, "--yes", "--damaged")
    machine.run("verify")


def test_a_line_of_which_nothing_is_left_comes_back_from_a_backup(archive):
    machine, session = archive.machine, archive.session
    backup = shutil.move(machine.git_dir / "objects", machine.root / "backup")
    session.path.unlink()
    session.turn("it goes on")
    archives.save(machine, session)
    assert "could not be repaired" in machine.out("verify", status=1)
    shutil.copytree(backup, machine.git_dir / "objects", dirs_exist_ok=True)
    assert not archive.verify().damaged
    expected = {*archive.contents[session.id], session.bytes}
    assert set(archives.contents(machine.home)[session.id]) == expected


def test_history_whose_ref_was_lost_before_the_file_was_replaced_gets_a_line(archive):
    session = archive.session
    archive.path("ref").unlink()
    session.path.unlink()
    session.turn("it goes on")
    archives.save(archive.machine, session)
    assert archive.verify().healed
    expected = {*archive.contents[session.id], session.bytes}
    assert set(archives.contents(archive.machine.home)[session.id]) == expected


@pytest.mark.parametrize("harm", HARMS)
def test_caches_are_disposable(archive, harm):
    machine = archive.machine
    commands = (["log"], ["diff", archive.session.id], ["search", "two"])
    before = [machine.json(*command) for command in commands]
    for path in [path for path in (machine.home / "cache").rglob("*") if path.is_file()]:
        HARMS[harm](path)
    assert [machine.json(*command) for command in commands] == before


def test_the_archive_works_after_git_gc(archive):
    archive.machine.git("gc", "--aggressive", "--prune=now")
    archive.assert_whole()
    archive.session.turn("three")
    assert archive.machine.restored(f"{archive.session.id}@now") == archive.session.bytes


def test_a_session_whose_ref_was_lost_is_erased_from_and_kept(machine):
    sessions = [machine.session(), machine.session()]
    for session in sessions:
        session.turn("the key is kx7Qp2Lm9Zr4Vt8Nw3Bc")
        archives.save(machine, session)
    next(machine.git_dir.glob(f"refs/heads/sessions/*/{sessions[0].id}")).unlink()
    shutil.rmtree(machine.config)
    machine.run("erase", "--yes", given="kx7Qp2Lm9Zr4Vt8Nw3Bc")
    assert faults.holders(machine.home, "kx7Qp2Lm9Zr4Vt8Nw3Bc") == []
    machine.run("verify")
    assert faults.holders(machine.home, "kx7Qp2Lm9Zr4Vt8Nw3Bc") == []
    assert set(archives.contents(machine.home)) == {session.id for session in sessions}
