import shutil
import subprocess

import pytest

from ccarchive.base import projects
from tests.support.cleanup import files_holding, write


def listed(machine, *arguments, **options):
    return {row["session"] for row in machine.json("log", *arguments, **options)}


def test_reading_imports_nothing_that_was_not_agreed(machine):
    named, other = machine.session(), machine.session()
    for session in (named, other):
        session.turn("hello")
        session.compact()
    machine.run("diff", other.path)
    assert listed(machine, "--all") == set() and not machine.home.exists()
    machine.run("snapshot", named.path)
    named.turn("more")
    assert listed(machine, "--all") == {named.id}
    assert machine.restored(f"{named.id}@now") == named.bytes
    assert "1 session with 1 new compaction" in machine.out("snapshot", "--all")
    assert "Nothing new" in machine.out("snapshot", "--all")


def test_a_start_sweeps_what_hooks_missed_and_uninstall_ends_that(installed):
    missed = installed.session(project=installed.root / "elsewhere")
    missed.turn("no hook fired")
    missed.compact()
    assert installed.hook("SessionStart", installed.session(), source="startup") == {}
    installed.settle()
    assert "post-compact 1" in installed.git("log", "--all", "--oneline")
    installed.run("uninstall")
    installed.session().turn("after uninstalling")
    assert listed(installed, "--all") == {missed.id}


def test_a_stale_copy_under_another_slug_is_no_rewrite(installed):
    session = installed.session()
    session.turn("one")
    stale = installed.config / "projects" / "-old" / session.path.name
    stale.parent.mkdir()
    shutil.copy2(session.path, stale)
    session.turn("two")
    rows = installed.json("log", session.id)
    shutil.rmtree(installed.home / "cache")
    assert installed.json("log", session.id) == rows
    assert installed.restored(session.id) == session.bytes


def test_a_deleted_repository_is_filled_again(installed):
    session = installed.session()
    session.turn("hello")
    for _ in range(2):
        assert listed(installed) == {session.id}
        shutil.rmtree(installed.git_dir)


def test_subfolders_worktrees_and_a_moved_checkout_are_one_project(installed):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=installed.project, check=True, capture_output=True
        )

    git("init")
    git("remote", "add", "origin", "https://me:token@example.com/me/app.git")
    git("commit", "--allow-empty", "-m", "start")
    git("worktree", "add", installed.root / "tree")
    (installed.project / "sub").mkdir()
    made = [
        installed.session(project=folder)
        for folder in (installed.project / "sub", installed.root / "tree")
    ]
    for session in [*made, installed.session(project=installed.root / "other")]:
        session.turn("hello")
    assert listed(installed) == {session.id for session in made}
    assert projects.around(str(installed.project)).remote == "example.com/me/app"
    git("remote", "set-url", "origin", "git@example.com:me/app.git")
    moved = installed.project.rename(installed.root / "moved")
    assert listed(installed, cwd=moved) == {session.id for session in made}


def test_an_archive_put_back_from_a_backup_gets_what_it_lacks(installed):
    session = installed.session()
    session.turn("one")
    installed.run("snapshot", "--all")
    backup = shutil.copytree(installed.git_dir, installed.root / "backup")
    session.turn("two")
    installed.run("snapshot", "--all")
    assert "Nothing new" in installed.out("snapshot", "--all")
    installed.git_dir.rename(installed.root / "lost")
    backup.rename(installed.git_dir)
    assert "1 session with records not yet archived" in installed.out("doctor")
    assert "Archived 1 session" in installed.out("snapshot", "--all")
    assert installed.restored(session.id) == session.bytes


@pytest.mark.parametrize(
    "name", ["file-history/{}/a@v2", "uploads/{}/a", "tasks/{}/1.json", "todos/{0}-agent-{0}.json"]
)
def test_a_side_file_that_appears_on_its_own_is_archived(installed, name):
    session = installed.session()
    session.turn("one")
    write(installed.config / "file-history" / session.id / "a@v1")
    installed.run("snapshot", "--all")
    write(installed.config / name.format(session.id))
    assert "Archived 1 session" in installed.out("snapshot", "--all")


def test_a_session_that_is_no_longer_excluded_is_swept_at_once(installed):
    session = installed.session()
    session.turn("one")
    installed.run("config", "add", "exclude", ".")
    assert listed(installed) == set()
    assert files_holding(installed.home, session.id) == []
    installed.run("config", "remove", "exclude", ".")
    assert listed(installed) == {session.id}
