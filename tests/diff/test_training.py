import subprocess

import pytest
import zstandard

from ccarchive.diff.judge.model import shipped
from tests.benchmarks.judge import data, train
from tests.support.machine import SHARED


@pytest.mark.skipif(not (SHARED / "decisions").is_dir(), reason="the labelled sessions are absent")
def test_the_shipped_weights_are_what_the_script_gives():
    """If this fails, the features have changed: run tests.benchmarks.judge.train."""
    model = train.fit(data.load(SHARED))
    assert model.loss_weights == pytest.approx(shipped().loss_weights, abs=0.05)
    assert model.decision_weights == pytest.approx(shipped().decision_weights, abs=0.05)


def test_sessions_are_fetched_with_git(tmp_path):
    repository = tmp_path / "host" / "owner" / "name"
    repository.mkdir(parents=True)
    (repository / "full.jsonl").write_bytes(b"{}\n")

    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True)

    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "session")
    commit = git("rev-parse", "HEAD").strip()
    source = {"file": "one", "repository": "owner/name", "commit": commit, "path": "full.jsonl"}
    data.fetch(tmp_path / "out", [source], (tmp_path / "host").as_uri())
    assert zstandard.decompress((tmp_path / "out" / "one.jsonl.zst").read_bytes()) == b"{}\n"
