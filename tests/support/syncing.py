"""Steps that the tests of sync share."""

import os

from ccarchive.sync.keys import Key


def work(machine, text, name=None):
    session = machine.session(name)
    session.turn(text)
    machine.run("snapshot", session.path)
    return session


def sessions(machine):
    return {row["session"] for row in machine.json("log", "--all")}


def decrypted(network):
    """Every parcel in the remote's whole history."""
    key = Key.load(str(network.key))
    listed = network.git("rev-list", "--objects", "--all", text=True).splitlines()
    blobs = [line.split()[0] for line in listed if line.endswith(".age")]
    folder = network.root / f"decrypted-{os.urandom(4).hex()}"
    folder.mkdir()
    for blob in blobs:
        (folder / blob).write_bytes(key.decrypt(network.git("cat-file", "blob", blob)))
    return folder


def edit_remote(network, change):
    clone = network.root / "clone"
    network.git("clone", "-q", "-b", "ccarchive", ".", clone)
    change(sorted(clone.glob("parcels/*/*.age")))
    for step in (["add", "-A"], ["commit", "-qm", "edit"], ["push", "-q"]):
        network.git("-C", clone, *step)
