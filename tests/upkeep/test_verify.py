import shutil
from unittest import mock

import pytest

from ccarchive.base.config import Config
from ccarchive.base.home import Home
from ccarchive.sessions.capture import Request, capture
from ccarchive.store import compression
from ccarchive.store.repository import Repository
from tests.support import faults

HARMS = {
    "flipped": faults.flip,
    "emptied": lambda path: faults.overwrite(path, b""),
    "deleted": lambda path: path.unlink(),
}


class Archive:
    """Two sessions; the first has a compaction, a side file and a pin."""

    def __init__(self, machine):
        self.machine, self.session, self.other = machine, machine.session(), machine.session()
        self.other.turn("another session")
        self.session.turn("one")
        self.session.compact()
        self.session.turn("two")
        self.session.subagent("a").turn("side")
        machine.run("snapshot", self.session.path, self.other.path)
        machine.run("pin", "a pin")
        self.rows = machine.json("log", self.session.id)
        self.tip = self.rows[-1]["id"]
        self.whole = self.session.bytes
        self.ref = next(machine.git_dir.glob(f"refs/heads/sessions/*/{self.session.id}"))
        self.spare = next(machine.git_dir.glob(f"spare/sessions/*/{self.session.id}"))

    def path(self, structure):
        machine, tip = self.machine, self.tip
        pins = machine.git("for-each-ref", "--format=%(objectname)", "refs/heads/pins").strip()
        files = {"ref": self.ref, "spare": self.spare}
        files |= {
            name: machine.git_dir / name
            for name in ("HEAD", "ccarchive-origin", "ccarchive-format", "config")
        }
        objects = {
            "commit": tip,
            "earlier commit": f"{tip}~1",
            "tree": f"{tip}^{{tree}}",
            "manifest": f"{tip}:manifest.json",
            "compactions": f"{tip}:compactions.json",
            "file list": f"{tip}:files.json",
            "frame tree": f"{tip}:transcript/000000",
            "pins": f"{pins}:document.json",
            "frame": faults.first_frame(machine, tip),
            "side frame": faults.first_frame(machine, tip, "files"),
        }
        return files.get(structure) or faults.object_path(machine, objects[structure])

    def assert_whole(self):
        assert self.machine.json("verify") == {
            "sessions": 2,
            "snapshots": 4,
            "healed": [],
            "damaged": [],
        }
        assert self.machine.json("log", self.session.id) == self.rows
        assert self.machine.restored(self.tip) == self.whole
        self.machine.git("fsck", "--strict")


@pytest.fixture
def archive(machine):
    return Archive(machine)


STRUCTURES = [
    "commit",
    "earlier commit",
    "tree",
    "manifest",
    "compactions",
    "file list",
    "frame tree",
    "pins",
    "ref",
]
SCAFFOLDING = ["spare", "HEAD", "ccarchive-origin", "ccarchive-format", "config"]


@pytest.mark.parametrize(
    ("structure", "harm"),
    [(name, list(HARMS)[i % 3]) for i, name in enumerate(STRUCTURES + SCAFFOLDING)]
    + [("ref", "flipped"), ("ref", "emptied")],
)
def test_structure_is_healed_without_the_live_file(archive, structure, harm):
    archive.session.path.unlink()
    HARMS[harm](archive.path(structure))
    assert archive.machine.restored(archive.other.id) == archive.other.bytes
    result = archive.machine.run("verify")
    assert "Healed" in result.stdout if structure in STRUCTURES else result.stderr
    archive.assert_whole()
    assert "a pin" in archive.machine.out("pin", "list")


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("structure", ["frame", "side frame"])
def test_frames_are_healed_from_the_live_file(archive, structure, harm):
    HARMS[harm](archive.path(structure))
    (healed,) = archive.machine.json("verify")["healed"]
    assert healed["snapshots"] == [row["id"] for row in archive.rows]
    archive.assert_whole()


def test_damage_beyond_repair_names_its_snapshots_and_gives_no_bytes(archive):
    machine = archive.machine
    last_frame = machine.git("ls-tree", "-r", "--object-only", f"{archive.tip}:transcript").split()[
        -1
    ]
    faults.flip(faults.object_path(machine, last_frame))
    archive.session.path.unlink()
    report = machine.out("verify", status=1)
    assert [row["id"] in report for row in archive.rows] == [False, False, True]
    assert machine.out("restore", archive.tip, "-o", "-", status=1) == ""
    assert "ccarchive verify" in machine.error("restore", archive.tip, "-o", "copy.jsonl")
    assert list(machine.project.iterdir()) == []
    assert archive.whole.startswith(machine.restored(archive.rows[1]["id"]))


def test_a_live_file_with_other_bytes_heals_nothing(archive):
    faults.flip(archive.path("frame"))
    archive.session.path.write_bytes(archive.whole.replace(b'"one"', b'"uno"'))
    archive.machine.run("verify", status=1)
    archive.machine.run("restore", archive.tip, "-o", "-", status=1)


def test_another_valid_object_in_a_frames_place_is_noticed(archive):
    machine, frame = archive.machine, archive.path("frame")
    faults.overwrite(frame, archive.path("side frame").read_bytes())
    assert "does not match its id" in machine.error("restore", archive.tip, "-o", "-")


def test_a_frame_from_another_zstd_release_gets_a_stand_in(machine):
    session = machine.session()
    for number in range(30):
        session.turn(f"words {number * 7919}")
    compress = compression.compress
    with mock.patch.object(compression, "compress", lambda data: compress(data, 1)):
        tip = capture(
            Repository(Home(str(machine.home))), Config({}), Request(str(session.path), "manual")
        ).tip
    faults.flip(faults.object_path(machine, faults.first_frame(machine, tip)))
    assert "Healed" in machine.out("verify")
    assert list(machine.git_dir.glob("refs/replace/*"))
    whole = session.bytes
    session.path.unlink()
    other = machine.session()
    other.turn("to forget")
    machine.run("snapshot", other.path)
    machine.run("forget", other.id, "--yes")
    assert machine.restored(tip) == whole


@pytest.mark.parametrize("structure", ["ref", "commit", "frame tree", "frame"])
def test_a_snapshot_repairs_what_it_builds_on(archive, structure):
    archive.path(structure).unlink()
    archive.session.turn("three")
    archive.machine.run("snapshot", archive.session.path)
    rows = archive.machine.json("log", archive.session.id)
    assert rows[:-1] == archive.rows
    assert archive.machine.restored(rows[-1]["id"]) == archive.session.bytes


def test_archiving_goes_on_when_both_copies_are_lost(archive):
    machine = archive.machine
    faults.flip(archive.path("manifest"))
    archive.spare.unlink()
    archive.session.turn("three")
    machine.run("snapshot", archive.session.path)
    assert machine.restored(f"{archive.session.id}@now") == archive.session.bytes
    assert "could not be repaired" in machine.out("verify", status=1)
    machine.run("forget", archive.session.id, "--yes", "--damaged")
    machine.run("verify")


@pytest.mark.parametrize("harm", HARMS)
def test_caches_are_disposable(archive, harm):
    machine = archive.machine
    commands = (["log"], ["diff"], ["search", "two"])
    before = [machine.json(*command) for command in commands]
    for path in [path for path in (machine.home / "cache").rglob("*") if path.is_file()]:
        HARMS[harm](path)
    assert [machine.json(*command) for command in commands] == before


def test_the_archive_works_after_git_gc(archive):
    archive.machine.git("gc", "--aggressive", "--prune=now")
    shutil.rmtree(archive.machine.home / "cache")
    archive.assert_whole()
    archive.session.turn("three")
    assert archive.machine.restored(f"{archive.session.id}@now") == archive.session.bytes
