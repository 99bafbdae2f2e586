"""`forget` and `erase` leave nothing, whatever else has been used or was killed before."""

import random
import shutil
import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from ccarchive import Archive
from ccarchive.base import cache
from ccarchive.sessions.judging.chapters import Chapters
from ccarchive.store import rewrite
from ccarchive.store.repository import Repository
from ccarchive.upkeep import erase as erasure
from ccarchive.upkeep import pack, traces
from tests.support import archives, edits, faults
from tests.support.erasing import assert_sound, erase, holders, masked
from tests.support.machine import Machine

WORD = "zebra7quokka4mandolin"
INTERACTIVE = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


class Killed(BaseException):
    pass


def use_everything(machine):
    """Returns a session that has the word wherever a word can be, and one that does not."""
    made, other = machine.session(), machine.session()
    other.turn("Never use floats for money.")
    made.turn(f"Always deploy with {WORD}, never without it.")
    edits.write(made, f"keys/{WORD}.txt", f"key = {WORD}\n")
    edits.backup(machine, made, "old.env", f"PASSWORD={WORD}\n".encode())
    made.subagent("a1").turn(f"Check {WORD}")
    machine.hook("PreCompact", made, trigger="manual")
    reply = f"<summary>They deploy with {WORD}.</summary>"
    machine.hook("SubagentStop", made, agent_id="a1", agent_type="", last_assistant_message=reply)
    made.compact("They deploy.")
    machine.hook("SessionStart", made, source="compact")
    machine.hook("SubagentStop", made, agent_id="a2", agent_type="", last_assistant_message=reply)
    made.turn(f"Go on with {WORD}")
    machine.run("snapshot", made.path, other.path)
    machine.run("pin", "--session", made.id, f"Use {WORD}")
    for command in ("handoff", "restore", "diff", "show"):
        machine.run(command, made.id)
    for command in (["search", "deploy"], ["files"], ["secrets"], ["log", "--since", "2d"]):
        machine.run(*command)
    machine.run("restore", "--file", f"keys/{WORD}.txt")
    machine.settle()
    return made, other


def remove(machine, how, session):
    if how == "erase":
        return erase(machine, WORD)
    if how == "forget":
        return machine.run("forget", session.id, "--yes")
    return machine.run("forget", "--project", session.cwd, "--yes", status=None)


def kill_capture(machine, session, before):
    with mock.patch(before, side_effect=Killed), pytest.raises(Killed):
        archives.save(machine, session)


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_after_every_other_feature_and_on_every_machine(installed, tmp_path, how):
    machine, remote = installed, tmp_path / "remote"
    made, other = use_everything(machine)
    remote.mkdir()
    machine.run("sync", remote)
    pack.run(archives.home_of(machine))
    second, key = Machine(tmp_path / "second"), machine.home / "sync.key"
    second.run("sync", remote, "--key", key)
    for command in (["search", "--all", "deploy"], ["diff", made.id], ["restore", made.id]):
        second.run(*command)
    assert holders(remote, WORD, key) and holders(second.home, WORD)
    remove(machine, how, made)
    assert holders(machine.home, WORD) == []
    made.turn(f"Once more {WORD}")
    machine.hook("PreCompact", made, trigger="manual")
    machine.hook("SessionStart", made, INTERACTIVE, source="compact")
    for command in (["handoff", made.id], ["diff", made.path], ["search", "deploy"]):
        machine.run(*command, status=None)
    for one in (machine, second):
        one.run("sync")
        one.settle()
        assert holders(one.home, WORD, key) == []
        assert one.restored(other.id) == other.bytes
        assert_sound(one)
    assert holders(remote, WORD, key) == []


STEPS = [
    "ccarchive.store.trees.Builder.put",
    "ccarchive.store.trees.commit",
    "ccarchive.store.repository.Repository.move",
]


@pytest.mark.parametrize("before", STEPS)
@pytest.mark.parametrize("how", ["project", "erase"])
def test_what_a_killed_capture_left_goes_too(machine, how, before):
    kept = machine.session(project=machine.root / "elsewhere")
    kept.turn("Nothing to hide")
    archives.save(machine, kept)
    made = machine.session()
    made.turn(f"Use {WORD}")
    kill_capture(machine, made, before)
    made.path.unlink()
    assert holders(machine.home, WORD)
    if how == "erase":
        erase(machine, WORD, status=None)
    else:
        remove(machine, how, made)
    assert holders(machine.home, WORD) == []
    assert_sound(machine)
    assert machine.restored(kept.id) == kept.bytes


def test_erase_keeps_history_whose_ref_was_lost(machine):
    made = machine.session()
    made.turn(f"The only copy, with {WORD}")
    archives.save(machine, made)
    first = made.bytes
    shutil.rmtree(machine.git_dir / "refs" / "heads" / "sessions")
    made.path.unlink()
    made.turn(f"Written anew, with {WORD}")
    erase(machine, WORD)
    assert holders(machine.home, WORD) == []
    assert masked(first, WORD) in archives.contents(machine.home)[made.id]


@pytest.mark.parametrize("then", ["command", "start"])
def test_a_killed_erase_is_finished_by_whatever_comes_next(installed, then):
    machine = installed
    made = machine.session()
    made.turn(f"Always use {WORD}")
    machine.run("search", "always")
    home = archives.home_of(machine)
    plan = erasure.plan(home, [erasure.of_text(home, WORD)])
    with mock.patch("ccarchive.upkeep.erasing.enforce", side_effect=Killed), pytest.raises(Killed):
        erasure.execute(home, plan, live=False)
    if then == "command":
        assert WORD not in machine.out("show", made.id)
    else:
        machine.hook("SessionStart", machine.session(), source="startup")
        machine.settle()
    assert holders(machine.home, WORD) == []


def test_caches_that_are_newer_than_an_archive_from_a_backup(machine):
    (made,) = archives.saved_sessions(machine, 1)
    backup = shutil.copytree(machine.git_dir, machine.root / "backup")
    earlier = made.bytes
    made.turn(f"Always use {WORD}")
    made.compact()
    machine.run("diff", made.id)
    machine.run("search", "always")
    made.path.write_bytes(earlier)
    shutil.rmtree(machine.git_dir)
    backup.rename(machine.git_dir)
    (machine.config / "history.jsonl").write_text(WORD, "utf-8")
    assert holders(machine.home, WORD)
    erase(machine, WORD)
    assert holders(machine.home, WORD) == []


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_objects_from_an_earlier_backup_do_not_outlast_verify(machine, how):
    kept, made = archives.saved_sessions(machine, 2)
    made.turn(f"Use {WORD}")
    archives.save(machine, made)
    backup = shutil.copytree(machine.git_dir / "objects", machine.root / "backup")
    remove(machine, how, made)
    shutil.copytree(backup, machine.git_dir / "objects", dirs_exist_ok=True)
    assert holders(machine.home, WORD)
    assert_sound(machine)
    assert holders(machine.home, WORD) == []
    assert machine.restored(kept.id) == kept.bytes
    assert len(machine.json("log", "--all")) == {"forget": 1, "erase": 2}[how]


def test_a_reader_that_began_before_an_erase_caches_nothing(machine):
    made = machine.session()
    made.turn(f"Always use {WORD}")
    made.compact()
    archives.save(machine, made)
    home = archives.home_of(machine)
    reader = Chapters(home, Archive(home).session(made.id).latest.thread)
    reader.before(None)
    collect = rewrite.collect

    def save_and_collect(repository: Repository):
        reader.save()
        return collect(repository)

    with mock.patch("ccarchive.store.rewrite.collect", save_and_collect):
        erasure.execute(home, erasure.plan(home, [erasure.of_text(home, WORD)]), live=False)
    assert holders(machine.home, WORD) == []


@pytest.mark.parametrize("kind", ["erased", "forgotten"])
def test_a_damaged_record_does_not_stop_archiving_for_good(machine, kind):
    gone, made = archives.saved_sessions(machine, 2)
    made.turn(f"Use {WORD}")
    archives.save(machine, made)
    machine.run("forget", gone.id, "--yes")
    erase(machine, WORD)
    ref = machine.git("for-each-ref", "--format=%(refname)", f"refs/heads/{kind}").strip()
    faults.flip(faults.object_path(machine, f"{ref}:document.json"))
    made.turn("Go on")
    advice = machine.error("verify").rpartition("ccarchive ")[2].split()
    machine.run(*advice, "--yes")
    assert_sound(machine)
    erase(machine, WORD)
    gone.turn("It goes on")
    machine.run("snapshot", "--all")
    assert archives.contents(machine.home).keys() == {made.id}
    assert machine.restored(made.id) == masked(made.bytes, WORD)


def test_the_record_of_erasures_comes_back_when_its_ref_is_lost(machine):
    made = machine.session()
    made.turn(f"Use {WORD}")
    archives.save(machine, made)
    erase(machine, WORD)
    shutil.rmtree(machine.git_dir / "refs" / "heads" / "erased")
    archives.save(machine, made)
    machine.run("log")
    assert holders(machine.home, WORD) == []


def test_a_damaged_record_of_erasures_is_healed_from_the_remote(machine, tmp_path):
    made = machine.session()
    made.turn(f"Use {WORD}")
    archives.save(machine, made)
    erase(machine, WORD)
    (tmp_path / "remote").mkdir()
    machine.run("sync", tmp_path / "remote")
    ref = machine.git("for-each-ref", "--format=%(refname)", "refs/heads/erased").strip()
    faults.flip(faults.object_path(machine, f"{ref}:document.json"))
    assert "Healed" in machine.out("verify")
    made.turn(f"Again {WORD}")
    assert machine.restored(made.id) == masked(made.bytes, WORD)


@pytest.mark.parametrize("seed", [0, 1])
def test_nothing_stays_in_the_unused_parts_of_a_database(machine, seed):
    home, chance = archives.home_of(machine), random.Random(seed)
    texts = {f"session-{number}": f"<words of {number}>".encode() for number in range(60)}
    for kind in "abcdefgh":
        rows = [cache.Row(name, "", text * chance.randrange(1, 40)) for name, text in texts.items()]
        chance.shuffle(rows)
        cache.write(home, kind, rows, lambda: True)
    for name in chance.sample(sorted(texts), 50):
        traces.drop(home, [name])
        assert texts.pop(name) not in (machine.home / "cache" / "index.sqlite").read_bytes()
    rows = cache.read(home, "a")
    assert {row.session for row in rows if texts[row.session] in row.value} == texts.keys()


def test_the_search_index_keeps_no_word_through_many_deletions(machine):
    home, chance, words = archives.home_of(machine), random.Random(1), {}
    for number in range(80):
        made = machine.session(f"session-{number:02}")
        words[made.id] = chance.randbytes(8).hex()
        for _ in range(3):
            made.turn(f"Always use {words[made.id]}. " * chance.randrange(1, 20))
    machine.run("snapshot", "--all")
    machine.run("search", "always")
    for name in chance.sample(sorted(words), 60):
        traces.drop(home, [name])
        assert words[name].encode() not in (machine.home / "cache" / "search.sqlite").read_bytes()
    with closing(sqlite3.connect(machine.home / "cache" / "search.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
