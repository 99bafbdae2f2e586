import os
import time
from pathlib import Path

import pytest

from ccarchive.base.errors import BadInputError
from ccarchive.recovery import restore
from tests.support.platforms import assert_mode, needs_symlinks, posix_only


@pytest.fixture
def session(machine):
    made = machine.session()
    for text in ("one", "two"):
        made.turn(text)
        made.before = made.compact()
    made.turn("three")
    os.utime(made.path, (1e9, 1e9))
    machine.run("snapshot", made.path)
    made.path.unlink()
    return made


def test_by_default_the_state_before_the_latest_compaction_outside_the_project(machine, session):
    path = Path(machine.out("restore", umask=0).strip())
    assert path.read_bytes() == session.before
    assert path.is_relative_to(machine.home)
    assert_mode(path, 0o600)
    assert time.time() - path.stat().st_mtime < 600
    assert machine.out("restore").strip() == str(path)
    path.write_text("edited")
    assert "--force" in machine.error("restore")
    assert path.read_text() == "edited"


def test_it_never_overwrites_unasked(machine, session):
    target = machine.project / "copy.jsonl"
    target.write_text("precious")
    assert "exists" in machine.error("restore", "-o", target)
    assert target.read_text() == "precious"
    machine.run("restore", "-o", target, "--force")
    assert target.read_bytes() == session.before


def test_into_a_folder(machine, session):
    machine.run("restore", "-o", ".")
    assert (machine.project / session.path.name).read_bytes() == session.before


def test_a_drive_that_does_not_exist_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(os.path, "isdir", lambda path: False)
    with pytest.raises(BadInputError, match="there is no drive"):
        restore.write(str(tmp_path / "copy.jsonl"), [b""])


@posix_only
def test_a_pipe_or_dangling_link_is_not_replaced(machine, session):
    os.mkfifo(machine.project / "pipe")
    (machine.project / "link").symlink_to("nowhere")
    for name in ("pipe", "link"):
        assert "not a regular file" in machine.error("restore", "-o", name, "--force")


@needs_symlinks
def test_side_files_are_not_written_through_a_link(machine):
    session = machine.session()
    session.turn("hello")
    session.subagent("a").turn("side")
    machine.run("snapshot", session.path)
    (machine.project / "copy").symlink_to(machine.root / "home")
    assert "behind a link" in machine.error("restore", "-o", "copy.jsonl")
    assert not list((machine.root / "home").iterdir())
