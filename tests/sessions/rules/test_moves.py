import json
import shutil
import unicodedata
from datetime import UTC, datetime

import pytest

from ccarchive.base import system
from ccarchive.claude import folders
from tests.sessions.rules.test_policy import repository, talk
from tests.support.cleanup import archived, write
from tests.support.platforms import needs_symlinks
from tests.support.sessions import Session


def listed(machine, folder):
    return {row["session"] for row in machine.json("log", cwd=folder)}


def copy_and_delete(folder, target):
    """As a move to another disk does, this leaves nothing that recognises the folder."""
    shutil.copytree(folder, target)
    system.remove_tree(str(folder))
    return target


@pytest.mark.parametrize(
    "fill", [repository, lambda f: write(f / "notes.txt")], ids=["git", "plain"]
)
def test_a_renamed_project_without_a_remote_keeps_its_sessions_and_pins(installed, fill):
    fill(installed.project)
    session = talk(installed)
    installed.run("snapshot", "--all")
    installed.run("pin", "Use tabs")
    new = installed.project.rename(installed.root / "new-name")
    assert listed(installed, new) == {session.id}
    assert "Use tabs" in installed.out("pin", cwd=new)
    assert "new-name" in installed.out("log", "--all", cwd=new)


def test_a_new_project_in_the_old_folder_has_only_its_own_sessions(installed):
    before = talk(installed, repository(installed.project))
    installed.run("snapshot", "--all")
    new = installed.project.rename(installed.root / "new-name")
    repository(installed.project)
    assert listed(installed, new) == {before.id}
    after = installed.session(start=datetime.now(UTC))
    after.turn("A fresh start")
    assert listed(installed, installed.project) == {after.id}
    assert listed(installed, new) == {before.id}


def test_a_new_folder_is_not_taken_for_a_deleted_one(installed):
    old = repository(installed.root / "old")
    talk(installed, old)
    installed.run("snapshot", "--all")
    shutil.rmtree(old / ".git" / "hooks")
    (old / ".git").rename(installed.root / "away")
    new = repository(old.rename(installed.root / "new"))  # the same inode, as after a deletion
    assert listed(installed, new) == set()


@needs_symlinks
def test_a_link_left_behind_leads_to_the_sessions(installed):
    session = talk(installed)
    installed.run("snapshot", "--all")
    new = installed.project.rename(installed.root / "new-name")
    installed.project.symlink_to(new)
    assert listed(installed, new) == {session.id}


@pytest.mark.parametrize("archived_before", [True, False])
def test_transcripts_that_the_user_filed_under_the_new_name(installed, archived_before):
    old = installed.root / "old.name"
    old.mkdir()
    session = talk(installed, old)
    if archived_before:
        installed.run("snapshot", "--all")
    new = copy_and_delete(old, installed.root / "new name")
    session.path.parent.rename(session.path.parent.with_name(folders.slug(str(new))))
    assert listed(installed, new) == {session.id}
    assert session.id[:8] in installed.out("search", "hello", cwd=new)


def test_one_command_ties_what_nothing_recorded_does(installed):
    old = repository(installed.root / "shop")
    session, other = talk(installed, old), talk(installed)
    installed.run("snapshot", "--all")
    new = copy_and_delete(old, installed.root / "store")
    assert listed(installed, new) == set()
    assert "No archived project is called 'shpo'" in installed.error("moved", "shpo", cwd=new)
    assert "no folder" in installed.error("moved", new, old)
    assert "1 archived session" in installed.out("moved", "shop", cwd=new)
    assert listed(installed, new) == {session.id}
    newer = copy_and_delete(new, installed.root / "market")
    installed.run("moved", new, newer)
    assert listed(installed, newer) == {session.id}
    assert listed(installed, installed.project) == {other.id}


def test_the_command_carries_an_exclusion_along(installed):
    old = repository(installed.root / "private")
    installed.run("config", "add", "exclude", old)
    new = copy_and_delete(old, installed.root / "renamed")
    talk(installed, new)
    installed.run("moved", old, new)
    installed.run("snapshot", "--all")
    assert archived(installed) == set()


@pytest.mark.parametrize("name", ["my\u00a0app", "می\u200cخواهم", "全角\u3000空白", "👩\u200d💻"])
def test_a_folder_name_with_unusual_spaces_is_still_a_project(installed, name):
    folder = installed.root / name
    folder.mkdir()
    session = talk(installed, folder)
    assert listed(installed, folder) == {session.id}
    installed.run("config", "add", "exclude", folder)
    talk(installed, folder)
    assert listed(installed, folder) == {session.id}


def test_a_folder_whose_accents_are_stored_apart(installed):
    """On macOS the disk can hold a name decomposed, while Claude Code records it composed."""
    composed = installed.root / "café"
    on_disk = installed.root / unicodedata.normalize("NFD", "café")
    on_disk.mkdir()
    session = talk(installed, composed)
    assert listed(installed, on_disk) == {session.id}


def test_a_fork_by_the_agent_sdk_shares_a_mark_with_its_original(machine):
    original = talk(machine)
    fork = Session(machine.session().path, machine.project)
    source = {"sessionId": original.id, "messageUuid": original.uuids[1]}
    fork.user("hello " * 30_000, forkedFrom=source)
    machine.run("snapshot", "--all")
    preview = machine.out("forget", original.id, "--dry-run")
    assert fork.id in preview.partition("stay")[2]


def test_forgetting_or_excluding_the_new_project_spares_the_one_that_moved_out(installed):
    before = talk(installed, repository(installed.project))
    installed.run("snapshot", "--all")
    new = installed.project.rename(installed.root / "new-name")
    assert listed(installed, new) == {before.id}
    repository(installed.project)
    installed.session(start=datetime.now(UTC)).turn("A fresh start")
    installed.run("forget", "--project", ".", "--yes")
    installed.run("config", "add", "exclude", ".")
    later = talk(installed, new)
    assert listed(installed, new) == {before.id, later.id}


def test_an_excluded_subfolder_moves_with_its_project(installed):
    old = repository(installed.root / "shop")
    talk(installed, old)
    installed.run("config", "add", "exclude", old / "payroll")
    new = copy_and_delete(old, installed.root / "store")
    installed.run("moved", old, new)
    assert str(new / "payroll") in json.loads(installed.out("config", "get", "exclude"))


def test_one_transcript_carried_to_another_project_moves_no_other(installed):
    gone = installed.root / "gone"
    carried, left = talk(installed, gone), talk(installed, gone)
    own = talk(installed)
    installed.run("snapshot", "--all")
    carried.path.rename(own.path.with_name(carried.path.name))
    assert left.id not in listed(installed, installed.project)
