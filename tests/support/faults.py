"""Ways to make things go wrong."""

import os
import re
import subprocess
import sys
import zlib

import zstandard

from tests.support.machine import REPOSITORY

_KILLER = """
import os, runpy, sys
left = int(sys.argv.pop(1))
def dying(function):
    def counted(*arguments, **options):
        global left
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)  # on Windows, TerminateProcess with that status
        return function(*arguments, **options)
    return counted
for name in ("replace", "unlink"):
    setattr(os, name, dying(getattr(os, name)))
runpy.run_module("ccarchive", run_name="__main__")
"""


def killed_at(machine, step, *arguments):
    """Runs a command, with kill -9 before its `step`th change on disk. True if that came."""
    line = [sys.executable, "-c", _KILLER, str(step), *map(str, arguments)]
    result = subprocess.run(line, env=machine.env, cwd=machine.project, capture_output=True)
    assert result.returncode in (0, 9, -9), result.stderr
    return result.returncode != 0


def object_path(machine, name):
    oid = machine.git("rev-parse", name).strip()
    return machine.git_dir / "objects" / oid[:2] / oid[2:]


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x21
    overwrite(path, data)


def overwrite(path, data):
    path.chmod(0o600)  # or Windows would not delete it
    path.unlink()
    path.write_bytes(data)


def first_frame(machine, commit, file="transcript"):
    return machine.git("ls-tree", "-r", "--object-only", f"{commit}:{file}").split()[0]


def holders(root, secret):
    """The files under `root` that hold `secret`, as it is or under zlib and zstd."""
    found = []
    for folder, _, names in os.walk(root):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                if any(secret.encode() in layer for layer in _layers(file.read())):
                    found.append(os.path.join(folder, name))
    return found


def _layers(data, depth=0):
    yield data
    if depth == 2:
        return
    for match in re.finditer(rb"\x78[\x01\x5e\x9c\xda]|\x38\x8d|\x28\xb5\x2f\xfd", data):
        opener = zlib
        if len(match[0]) == 4:
            opener = zstandard.ZstdDecompressor()
        try:
            yield from _layers(opener.decompressobj().decompress(data[match.start() :]), depth + 1)
        except (zlib.error, zstandard.ZstdError):
            continue


def documented(page, heading):
    """The first shell block under a heading of the docs."""
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    return re.search(rf"{re.escape(heading)}\n.*?```sh\n(.*?)```", text, re.S)[1]


def flip_packed(machine, name):
    """Damage one object inside its pack."""
    oid = machine.git("rev-parse", name).strip()
    for pack in machine.git_dir.glob("objects/pack/*.pack"):
        for row in map(str.split, machine.git("verify-pack", "-v", pack).splitlines()):
            if row[0] == oid:
                data = bytearray(pack.read_bytes())
                data[int(row[4]) + int(row[3]) // 2] ^= 0x21
                overwrite(pack, data)
                return
    raise LookupError(f"no pack holds {name}")
