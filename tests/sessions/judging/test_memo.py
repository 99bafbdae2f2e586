import os

from ccarchive.api import Archive
from ccarchive.base import cache
from ccarchive.diff.facts import Fact
from ccarchive.diff.judge import model
from ccarchive.sessions.judging.memo import Memo


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_value_is_kept_until_its_basis_or_the_judge_changes(machine, monkeypatch):
    made = machine.session()
    made.turn("hello")
    machine.run("snapshot", made.path)
    archive = Archive.open(machine.home)
    thread = archive.session(made.id).transcript.thread

    def value(basis, computed):
        memo = Memo(archive.home, thread, "test")
        found = memo.value("key", basis, Fact, lambda: computed)
        memo.save()
        return found

    assert value("a", Fact("first", 1)) == value("a", Fact("second", 2)) == Fact("first", 1)
    assert value("b", Fact("third", 3)).text == "third"
    monkeypatch.setattr(model, "version", lambda: "another")
    assert value("b", Fact("fourth", 4)).text == "fourth"
    assert len(cache.read(archive.home, "test")) == 1

    value("c", Trap(str(machine.root / "sprung")))
    assert value("c", Fact("fifth", 5)).text == "fifth"
    assert not (machine.root / "sprung").exists()
