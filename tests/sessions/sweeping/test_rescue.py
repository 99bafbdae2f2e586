import errno
import json
import os

import pytest

from ccarchive.base.home import Home
from ccarchive.claude import wiring
from ccarchive.sessions.rules import consent
from ccarchive.sessions.rules.policy import Policy
from ccarchive.sessions.sweeping import holding, rescue, risk
from ccarchive.sessions.sweeping.sweep import Sweep
from tests.support.cleanup import age, archived, clean_up, files_holding, old_session, write


def start_plugin(machine):
    line = wiring.command("plugin", "SessionStart")
    reply = machine.hook("SessionStart", machine.session(), command=line, source="startup")
    machine.settle()
    return reply


def extracted(machine, session):
    machine.run("restore", f"{session.id}@now", "-o", machine.root / "out" / "s.jsonl")
    files = [path for path in (machine.root / "out").rglob("*") if path.is_file()]
    return {path.read_bytes() for path in files}


@pytest.mark.parametrize("begin", [lambda m: m.run("install"), start_plugin], ids=["cli", "plugin"])
def test_what_the_cleanup_takes_before_the_import_is_archived_all_the_same(machine, begin):
    session = machine.session()
    session.user("Plan it", slug="tall-oak")
    sides = [
        write(machine.config / "file-history" / session.id / "ab12@v1", "old code"),
        write(session.path.with_suffix("") / "tool-results" / "big.txt", "long output"),
        write(machine.config / "plans" / "tall-oak.md", "the plan"),
    ]
    age(session.path, *sides)
    live = session.bytes
    begin(machine)
    assert archived(machine) == set()
    clean_up(machine)
    assert not session.path.exists()
    start_plugin(machine)
    assert archived(machine) == {session.id}
    assert extracted(machine, session) == {live, b"old code", b"long output", b"the plan"}
    manifest = machine.git("show", f"{machine.git('for-each-ref').split()[0]}:manifest.json")
    assert json.loads(manifest)["source"] == str(session.path)
    assert not (machine.home / "held").exists()


def test_old_side_files_of_a_resumed_session_are_saved_with_its_newest_records(machine):
    session = old_session(machine, days=0)
    age(write(machine.config / "file-history" / session.id / "ab12@v1", "old code"))
    machine.run("install")
    clean_up(machine)
    session.turn("Going on")
    assert extracted(machine, session) == {session.bytes, b"old code"}


def test_a_shorter_cleanup_period_is_obeyed(machine):
    write(machine.config / "settings.json", '{"cleanupPeriodDays": 3}')
    session = old_session(machine, days=4)
    machine.run("install")
    clean_up(machine, days=3)
    machine.run("snapshot", "--all")
    assert archived(machine) == {session.id}


def test_what_is_excluded_after_installing_is_let_go_at_once(machine):
    private = machine.session(project=machine.root / "private")
    private.user("MK_private", slug="its-plan")
    age(private.path, write(machine.config / "plans" / "its-plan.md", "MK_private"))
    kept = old_session(machine)
    machine.run("install")
    clean_up(machine)
    assert len(files_holding(machine.home, "MK_private")) == 2
    machine.run("config", "add", "exclude", machine.root / "private")
    assert files_holding(machine.root, "MK_private") == []
    machine.run("snapshot", "--all")
    assert archived(machine) == {kept.id}


def test_an_exclusion_written_by_hand_lets_go_at_the_next_sweep(machine):
    old_session(machine, "MK_private")
    machine.run("install")
    write(machine.home / "config.toml", 'exclude = ["project"]')
    start_plugin(machine)
    assert archived(machine) == set() and files_holding(machine.home, "MK_private") == []


def test_nothing_is_held_that_is_excluded_or_not_covered(machine):
    old_session(machine, "MK_other", project=machine.root / "other")
    old_session(machine, "MK_other", project=machine.project / "private")
    machine.run("config", "add", "exclude", "private")
    machine.run("install", "--scope", "local")
    assert files_holding(machine.home, "MK_other") == []


def test_a_paused_archive_still_holds(installed):
    write(installed.home / "config.toml", 'exclude = ["/unclosed"')
    session = old_session(installed)
    start_plugin(installed)
    clean_up(installed)
    assert archived(installed) == set()
    write(installed.home / "config.toml", "")
    installed.run("snapshot", "--all")
    assert archived(installed) == {session.id}


def test_uninstall_lets_go_of_all_but_last_copies(machine):
    taken = old_session(machine)
    old_session(machine, "MK_still_there", days=27)
    machine.run("install")
    clean_up(machine)
    assert "last copy of 1 session" in machine.out("uninstall")
    assert files_holding(machine.home, "MK_still_there") == []
    assert machine.json("log", "--all") == []
    machine.run("snapshot", "--all")
    assert taken.id in archived(machine)


@pytest.fixture
def home(machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.config))
    made = Home(str(machine.home))
    consent.cover(made, consent.here("user"))
    return made


@pytest.mark.parametrize("links_work_in", ["config", "nowhere"])
def test_where_no_link_reaches_the_home(machine, home, monkeypatch, links_work_in):
    link = os.link

    def limited(source, target):
        if not target.startswith(str(machine.root / links_work_in)):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        link(source, target)

    monkeypatch.setattr(os, "link", limited)
    session = old_session(machine, "MK_old")
    live = session.bytes
    assert (
        rescue.hold(Policy(home), risk.Risk(home, str(machine.config), risk.deadline("", 0))) == 1
    )
    (held,) = holding.listed(home)
    assert os.path.samefile(held.twin, session.path) == (links_work_in == "config")
    clean_up(machine)
    assert Sweep(home).run().stored == [session.id]
    assert machine.restored(session.id) == live
    assert not os.path.exists(held.twin) and not list(machine.config.glob("ccarchive-held*"))


def test_the_oldest_are_imported_first(machine, home):
    by_age = {days: old_session(machine, days=days).id for days in (3, 50, 20, 35)}
    rescue.hold(Policy(home), risk.Risk(home, str(machine.config), risk.deadline("", 0)))
    assert [due.session for due in Sweep(home).due()] == [by_age[d] for d in (50, 35, 20, 3)]


def test_what_is_forgotten_is_neither_held_on_to_nor_held_again(installed):
    session = old_session(installed, "MK_gone")
    installed.run("snapshot", "--all")
    installed.run("install")
    assert files_holding(installed.home / "held", "MK_gone")
    installed.run("forget", session.id, "--yes")
    installed.run("install")
    assert files_holding(installed.home, "MK_gone") == []
