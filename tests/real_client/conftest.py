import os
from pathlib import Path

import pytest

from tests.real_client.lab import Lab


@pytest.fixture
def new_lab(tmp_path):
    client = os.environ.get("CCARCHIVE_TEST_CLIENT")
    if not client:
        pytest.skip("CCARCHIVE_TEST_CLIENT does not name a Claude Code binary (Linux only)")
    labs = []

    def make(project="project"):
        root = tmp_path.resolve() / f"machine{len(labs)}"
        labs.append(Lab(root, Path(client).resolve(strict=True), project))
        return labs[-1]

    yield make
    for made in labs:
        made.close()


@pytest.fixture
def lab(new_lab):
    made = new_lab()
    made.run("install")
    return made
