"""Stock git is the judge of what we write, and the source of what we must read."""

import random

import pytest

from ccarchive.base.errors import DamagedError
from ccarchive.store import packing, repacking
from ccarchive.store.model import BLOB, FILE, FOLDER, RawObject
from tests.support import archives, faults

SIZES = [0, 1, 15, 16, 100, 101, 2047, 2048, 2049, 65535, 65536, 3_000_000]


@pytest.fixture
def objects(machine):
    repository = archives.repository_of(machine)
    repository.create()
    return repository.objects


def similar_blobs(machine, objects):
    """In a pack of git's own, as long chains of deltas."""
    noise, data, blobs = random.Random(1), b"", {}
    for _ in range(40):
        cut = noise.randrange(len(data) + 1)
        data = data[:cut] + noise.randbytes(9000) + data[cut:]
        blobs[objects.put_bytes(data)] = data
    tree = objects.put_tree({oid: (FILE, oid) for oid in blobs})[1]
    machine.git("update-ref", "refs/heads/main", objects.commit(tree, None, "similar", 1))
    return blobs


@pytest.mark.parametrize("start", [b"", b"\x28\xb5\x2f\xfd"])
def test_git_reads_our_packs(machine, objects, start):
    noise = random.Random(0)
    blobs = [start + noise.randbytes(size).hex()[:size].encode() for size in SIZES]
    with objects.packing():
        oids = [objects.put_bytes(data) for data in blobs]
        assert [objects.blob(oid) for oid in oids] == blobs
    (pack,) = archives.pack_files(machine)
    assert set(oids) <= set(machine.git("verify-pack", "-v", pack).split())
    assert [objects.blob(oid) for oid in oids] == blobs
    assert not archives.loose_files(machine)


def test_trees_are_in_gits_order(machine, objects):
    blob = objects.put_bytes(b"")
    folder = objects.put_tree({"x": (FILE, blob)})
    entries = {"a": folder, "a.b": (FILE, blob), "a0": (FILE, blob), "a-": folder, "é": folder}
    assert objects.entries(objects.put_tree(entries)[1]) == entries
    assert folder[0] == FOLDER
    machine.git("fsck", "--strict")


@pytest.mark.parametrize("by_offset", ["true", "false"])
def test_we_read_and_copy_gits_deltas(machine, objects, monkeypatch, by_offset):
    blobs = similar_blobs(machine, objects)
    machine.git("-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adf")
    (old,) = objects.packs()
    assert old.size() < sum(map(len, blobs.values())) / 5
    assert {oid: objects.blob(oid) for oid in blobs} == blobs
    leaving = set(list(blobs)[::7])
    monkeypatch.setattr(packing, "FULL_BYTES", 1_000_000)
    with repacking.Copier(objects) as copier:
        copier.add_pack(old, leaving)
    repacking.delete(objects, [old])
    assert {oid for oid in blobs if not objects.is_sound(oid)} == leaving
    for pack in archives.pack_files(machine):
        machine.git("verify-pack", pack)


def test_a_reader_follows_objects_from_pack_to_pack(machine, objects):
    blobs = similar_blobs(machine, objects)
    first = next(iter(blobs))
    for options in ([], ["--aggressive"]):
        assert objects.blob(first) == blobs[first]
        machine.git("gc", *options)
    assert {oid: objects.blob(oid) for oid in blobs} == blobs


@pytest.mark.parametrize("ending", [".pack", ".idx"])
def test_no_damage_to_a_pack_gives_wrong_bytes_or_a_strange_error(machine, objects, ending):
    blobs = [f"blob {number} ".encode() * 30 for number in range(5)]
    with objects.packing():
        oids = list(map(objects.put_bytes, blobs))
    path = archives.pack_files(machine).pop().with_suffix(ending)
    whole, noise, refused = path.read_bytes(), random.Random(2), 0
    for _ in range(300):
        at = noise.randrange(len(whole))
        rest = noise.choice([b"", noise.randbytes(4) + whole[at + 4 :]])
        faults.overwrite(path, whole[:at] + rest)
        objects.forget_packs()
        for oid, data in zip(oids, blobs, strict=True):
            try:
                assert objects.blob(oid) == data
            except DamagedError:
                refused += 1
    assert refused > 100


def test_a_large_object_is_not_stored_twice(machine, objects):
    item = RawObject(BLOB, random.Random(3).randbytes(50_000))
    with objects.packing():
        objects.write(item)
    objects.write(item)
    assert not archives.loose_files(machine)
