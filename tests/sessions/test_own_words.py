import pytest

from ccarchive import Archive
from ccarchive.sessions import own_words
from ccarchive.store import frames
from ccarchive.transcript.records import Reader


@pytest.fixture
def session(machine, monkeypatch):
    """Six snapshots, a compaction and a torn line, with the thresholds scaled to match."""
    monkeypatch.setattr(own_words, "_WORTH_KEEPING", 1000)
    monkeypatch.setattr(own_words, "_UNSETTLED", 500)
    made = machine.session()
    for number in range(6):
        made.turn(f"prompt {number}")
        if number == 1:
            made.raw(b'{"type":"user","torn\n')
            made.compact()
        machine.run("snapshot", "--all")
    return made


def found(machine, session):
    reader = Reader(words_only=True)
    records = own_words.of(Archive.open(machine.home).session(session.id).transcript, reader)
    return [(r.line, r.time, r.said, bool(r.boundary)) for r in records], reader.unreadable


def expected(machine, session):
    records = Archive.open(machine.home).file(session.path).messages(user_only=True)
    return [(r.line, r.time, r.said, bool(r.boundary)) for r in records]


def test_a_second_run_reads_only_the_end(machine, session, monkeypatch):
    assert found(machine, session) == (expected(machine, session), 1)
    session.turn("prompt 6")
    machine.run("snapshot", "--all")
    starts, read_range = [], frames.read_range

    def watched(repository, listed, start, end):
        starts.append(start)
        return read_range(repository, listed, start, end)

    monkeypatch.setattr(frames, "read_range", watched)
    assert found(machine, session) == (expected(machine, session), 1)
    assert min(starts) > len(session.bytes) / 2


def test_a_rewritten_transcript_is_read_afresh(machine, session):
    found(machine, session)
    session.path.write_bytes(session.bytes.replace(b"prompt 2", b"something else"))
    machine.run("snapshot", "--all")
    assert found(machine, session) == (expected(machine, session), 1)
