"""What was stored in format 2 opens, whole."""

import hashlib
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support import faults

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-2"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())


@pytest.fixture
def frozen(machine):
    with tarfile.open(FIXTURE / "archive.tar.gz") as bundle:
        bundle.extractall(machine.root, filter="data")
    return machine


def test_the_archive(frozen):
    for expected, row in zip(EXPECTED, frozen.json("log", "many-files"), strict=True):
        assert expected.items() <= row.items()
        assert hashlib.sha256(frozen.restored(row["id"])).hexdigest() == expected["sha256"]
    assert b"The key is ****" in frozen.restored(EXPECTED[0]["id"])
    side_files = map(Path, frozen.json("restore", EXPECTED[-1]["id"])["files"])
    assert {path.name: path.read_text() for path in side_files} == {
        f"{number}.txt": f"result {number}" for number in range(102)
    }
    assert frozen.json("verify") == {"sessions": 1, "snapshots": 4, "healed": [], "damaged": []}


@pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")
def test_the_documented_recipe_recovers_a_side_file(frozen):
    def run(script):
        variables = frozen.env | {"SNAPSHOT": EXPECTED[-1]["id"]}
        return subprocess.check_output(["sh", "-ec", script], cwd=frozen.git_dir, env=variables)

    folders = run(faults.documented("format.md", "This lists those folders:")).decode().split()
    assert len(folders) == 102
    (folder,) = [name for name in folders if name.endswith("%2F57%2Etxt")]
    recipe = faults.documented("format.md", "## Recovery with stock programs")
    run(recipe.replace(":transcript", f":{folder}"))
    assert (frozen.git_dir / "session.jsonl").read_text() == "result 57"
