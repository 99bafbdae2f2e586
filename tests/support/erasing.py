"""Looking for a text in every file, through zlib, zstd and age."""

import re
from contextlib import suppress
from pathlib import Path

import pyrage

from tests.support.faults import _layers


def holders(root, text, key_file=None):
    """In any case, since the search index folds it."""
    identities = []
    if key_file:
        secret = re.search(r"AGE-SECRET-KEY-1\w+", Path(key_file).read_text("utf-8"))[0]
        identities.append(pyrage.x25519.Identity.from_str(secret))
    wanted = text.lower().encode()
    found = []
    for path in sorted(Path(root).rglob("*")):
        if path.is_file():
            layers = _decrypted_too(path.read_bytes(), identities)
            if any(wanted in layer.lower() for layer in layers):
                found.append(path.relative_to(root).as_posix())
    return found


def _decrypted_too(data, identities):
    for layer in _layers(data):
        yield layer
        start = layer.find(b"age-encryption.org/v1")
        if start >= 0 and identities:
            with suppress(pyrage.DecryptError, OSError):  # a layer that only begins like one
                yield from _layers(pyrage.decrypt(layer[start:], identities))


def erase(machine, text, *options, **keywords):
    return machine.run("erase", "--yes", *options, given=text + "\n", **keywords)


def masked(data, text):
    return data.replace(text.encode(), b"*" * len(text))


def assert_sound(machine):
    assert "DAMAGED" not in machine.out("verify")
    machine.git("fsck", "--strict")
