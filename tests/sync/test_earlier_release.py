"""A remote that version 0.1 made goes on working."""

import json
import tarfile
from pathlib import Path

from ccarchive.sync.keys import Key
from tests.support import faults
from tests.support.syncing import decrypted, sessions, work

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
SYNCED = set(json.loads((FIXTURE / "expected.json").read_text())["synced"])


def remote_format(network):
    check = network.git("cat-file", "blob", "ccarchive:check.age")
    return json.loads(Key.load(str(network.key)).decrypt(check))["format"]


def test_it_takes_new_sessions_and_forgets_old_ones(by_path):
    old = by_path.root / "old"
    with tarfile.open(FIXTURE / "archive-and-remote.tar.gz") as bundle:
        bundle.extractall(old, filter="data")
    by_path.bare, by_path.key = old / "remote.git", old / "archive" / "sync.key"
    by_path.url = str(by_path.bare)
    first = by_path.join("a")
    new = work(first, "hello")
    assert faults.holders(decrypted(by_path), "Never touch the billing tables")
    first.run("forget", "whole", "--yes")
    first.run("sync")
    assert sessions(by_path.join("b")) == SYNCED - {"whole"} | {new.id}
    assert not faults.holders(decrypted(by_path), "look around")
    by_path.git("fsck", "--strict")
    assert remote_format(by_path) == 1
    first.run("config", "add", "exclude", "secret-*")
    first.run("sync")
    assert remote_format(by_path) == 2
