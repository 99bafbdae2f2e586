import dataclasses
import subprocess
import sys

import pytest

from ccarchive import Archive, ArchiveError
from tests.support.machine import REPOSITORY


@pytest.fixture
def live(installed, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(installed.config))
    session = installed.session("5a3b0000-0000-4000-8000-000000000001")
    session.turn("Never touch the billing tables.")
    session.turn("Add the importer.")
    return session


def test_the_five_nouns(installed, live, capfd):
    before = live.compact("An importer was added.")
    live.subagent("a1").turn("Look around")
    archive = Archive.open(installed.home)
    assert archive.sessions() == []
    archive.catch_up()
    session = archive.session("5a3b")
    assert (session.id, session.project.root) == (live.id, str(installed.project))
    assert [snapshot.event for snapshot in session.snapshots][:2] == ["pre-compact", "post-compact"]
    assert b"".join(session.snapshots[0].read()) == before
    assert session.compactions[-1].diff().removed[0].text == "Never touch the billing tables."
    assert session.compactions[-1].line == 5
    assert [message.line for message in session.transcript.around(line=3, radius=1)] == [2, 3, 4]
    assert [subagent.agent for subagent in session.subagents] == ["a1"]
    assert archive.session("5a3b/a1").transcript.line_count == 2
    assert capfd.readouterr() == ("", "")


def test_it_stays_fresh_in_a_long_lived_process(installed, live):
    archive = Archive.open(installed.home)
    archive.catch_up()
    session = archive.session(live.id)
    assert session.compactions == ()
    live.compact()
    installed.run("snapshot")
    assert len(session.compactions) == archive.sessions()[0].compaction_count == 1
    installed.git("gc")
    live.turn("More")
    live.compact()
    archive.catch_up(installed.project)
    assert len(session.compactions) == 2
    installed.run("forget", live.id, "--yes")
    assert archive.sessions() == []
    with pytest.raises(ArchiveError):
        _ = session.transcript


def test_values_are_frozen(installed, live):
    live.compact()
    archive = Archive.open(installed.home)
    archive.catch_up()
    session = archive.session(live.id)
    compaction = session.compactions[0]
    for value in (
        archive,
        session,
        session.latest,
        session.transcript,
        compaction,
        compaction.diff(),
    ):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, None)


def test_opening_and_reading_create_nothing(tmp_path):
    archive = Archive.open(tmp_path / "absent")
    assert archive.sessions() == []
    with pytest.raises(ArchiveError, match="No archived session"):
        archive.session("5a3b")
    assert not (tmp_path / "absent").exists()


def test_a_plain_file_needs_no_archive(tmp_path):
    transcript = Archive.open(tmp_path).file(REPOSITORY / "examples" / "sample-session.jsonl")
    assert [compaction.trigger for compaction in transcript.compactions] == ["manual", "auto"]
    assert transcript.diff().summary == transcript.compactions[-1].diff().summary != ""


def test_the_example_script(installed, live):
    live.compact("An importer was added.")
    script = REPOSITORY / "examples" / "lost_decisions.py"
    printed = subprocess.check_output(
        [sys.executable, script], cwd=installed.project, env=installed.env, text=True
    )
    assert "compaction 1 removed 4 messages" in printed
    assert "line 1: Never touch the billing tables." in printed
