import os
from pathlib import Path

import pytest

from tests.real_client.lab import DEFAULT_MODEL, SMALL_MODEL, Lab


@pytest.fixture
def new_lab(tmp_path):
    client = os.environ.get("CCARCHIVE_TEST_CLIENT")
    if not client:
        pytest.skip("CCARCHIVE_TEST_CLIENT does not name a Claude Code binary (Linux only)")
    labs = []

    def make(project="project", model=SMALL_MODEL):
        root = tmp_path.resolve() / f"machine{len(labs)}"
        labs.append(Lab(root, Path(client).resolve(strict=True), project, model))
        return labs[-1]

    yield make
    for made in labs:
        made.close()


@pytest.fixture
def lab(new_lab):
    made = new_lab()
    made.run("install")
    return made


@pytest.fixture
def default_lab(new_lab):
    """On the client's default model, with nothing set."""
    made = new_lab(model=DEFAULT_MODEL)
    made.run("install")
    return made


@pytest.fixture(params=[SMALL_MODEL, DEFAULT_MODEL], ids=["200k model", "default model"])
def each_lab(new_lab, request):
    """Runs a test on both models. `full` is the number of tokens that makes each compact."""
    made = new_lab(model=request.param)
    made.run("install")
    return made
