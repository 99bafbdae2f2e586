import hashlib
import json
import os
import shutil
import subprocess

import pytest

from ccarchive.base.errors import AmbiguousError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import selection
from ccarchive.sessions.rules.policy import Policy
from tests.support.cleanup import archived, write
from tests.support.sessions import Session


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=""):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def talk(machine, folder=None, name=None):
    session = machine.session(name, folder)
    session.turn("hello")
    return session


def test_exclude_and_the_forget_that_it_recommends_mean_the_same_sessions(installed):
    work = installed.project / "work"
    below = [talk(installed, repository(work / name)) for name in ("a", "deep/b")]
    beside = talk(installed, repository(installed.project / "workshop"))
    installed.run("snapshot", "--all")
    told = installed.run("config", "add", "exclude", "work").stderr
    assert "2 sessions" in told and "forget --project" in told
    installed.run("forget", "--project", "work", "--yes")
    assert archived(installed) == {beside.id}
    assert all(session.path.exists() for session in below)


@pytest.mark.parametrize("name", [None, "agent-1a2b3c4d"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_transcript_filed_under_an_excluded_project_stays_out(installed, name, exists):
    private = installed.root / "private"
    if exists:
        private.mkdir()
    installed.run("config", "add", "exclude", private)
    Session(installed.session(name, private).path, installed.project).turn("after a cd")
    neighbour = talk(installed, installed.root / "private-eye")
    installed.run("snapshot", "--all")
    assert archived(installed) == {neighbour.id}


@pytest.mark.parametrize("tie", ["git's own note", "the transcript", "seen when excluding"])
def test_a_removed_worktree_of_an_excluded_repository_stays_out(machine, tie):
    tree = machine.root / "tree"
    git(repository(machine.project), "worktree", "add", tree)
    session = machine.session(project=tree)
    if tie == "the transcript":
        state = {"originalCwd": str(machine.project), "worktreePath": str(tree)}
        row = {"type": "worktree-state", "worktreeSession": state}
        session.raw(json.dumps(row).encode() + b"\n")
    session.turn("hello")
    if tie == "seen when excluding":
        machine.run("config", "add", "exclude", ".")
    shutil.rmtree(tree)
    if tie != "git's own note":
        git(machine.project, "worktree", "prune")
    machine.run("config", "add", "exclude", ".")
    machine.run("install")
    assert "1 excluded session" in machine.run("snapshot", "--all").stderr
    assert archived(machine) == set()


def test_a_removed_worktree_that_nothing_ties_is_shown_before_the_import(machine):
    talk(machine, machine.root / "tree")
    assert f"{machine.root / 'tree'}  (folder not found)" in machine.out("install")
    assert archived(machine) == set()


def test_forget_finds_a_worktree_that_was_deleted_before_the_import(machine):
    tree = machine.root / "tree"
    git(repository(machine.project), "worktree", "add", tree)
    session = talk(machine, tree)
    shutil.rmtree(tree)
    machine.run("snapshot", "--all")
    assert session.id in machine.out("forget", "--project", ".", "--dry-run")


@pytest.mark.parametrize("remote", ["", "https://example.com/me/app"])
def test_an_exclusion_follows_its_project_when_that_is_renamed(installed, remote):
    private = repository(installed.root / "private", remote)
    installed.run("config", "add", "exclude", private)
    talk(installed, private.rename(installed.root / "renamed"))
    installed.run("snapshot", "--all")
    assert archived(installed) == set()


def test_the_first_releases_state_is_taken_over(machine):
    tree, private = machine.root / "tree", machine.root / "private"
    key = hashlib.sha256(os.fsencode(tree)).hexdigest()[:32]
    write(machine.home / "state" / "worktrees" / key, json.dumps(str(private)))
    write(machine.home / "state" / "coverage", json.dumps([["user", str(machine.config), ""]]))
    write(machine.home / "config.toml", 'exclude = ["private"]')
    talk(machine, tree)
    kept = talk(machine)
    for _ in ("from the old files", "from the new one"):
        assert [row["session"] for row in machine.json("log", "--all")] == [kept.id]
        machine.run("install", "--scope", "local")
    assert not (machine.home / "state" / "coverage").exists()
    assert not (machine.home / "state" / "worktrees").exists()


@pytest.mark.parametrize("name", ["coverage", "policy.json"])
@pytest.mark.parametrize("content", ['[["user"]]', "[1]", '{"coverage": [{}], "a": 1}', "{", "7"])
def test_damaged_state_is_named_and_stops_no_hook(installed, name, content):
    (installed.home / "state" / "policy.json").unlink(missing_ok=True)
    write(installed.home / "state" / name, content)
    session = talk(installed)
    installed.hook("PreCompact", session, trigger="manual")
    result = installed.run("log")
    assert session.id[:8] in result.stdout and f"{name} is damaged" in result.stderr


def test_install_mends_damaged_state(installed):
    write(installed.home / "state" / "policy.json", "[1]")
    assert "is damaged" in installed.out("doctor", "--json", status=1)
    installed.run("install")
    installed.run("doctor")


class TestSelecting:
    @pytest.fixture
    def select(self, machine, monkeypatch):
        for name in ("one/shop", "two/shop", "blog", "gone"):
            talk(machine, machine.root / name, name.replace("/", "-"))
        talk(machine, repository(machine.project), "here")
        (machine.project / "docs").mkdir()
        talk(machine, machine.project / "docs", "below")
        (machine.root / "blog").mkdir()
        machine.run("snapshot", "--all")
        monkeypatch.chdir(machine.project)
        home = Home(str(machine.home))

        def sessions(name):
            chosen = selection.select(Policy(home), str(name), catalog.load(home))
            return sorted(entry.session for entry in chosen.entries)

        return sessions

    def test_by_name_or_by_folder(self, machine, select):
        assert select("blog") == select("../blog") == ["blog"]
        assert select("gone") == select(machine.root / "gone") == ["gone"]
        assert select(".") == select("project") == ["below", "here"]
        assert select("docs") == ["below"]
        assert select(machine.root / "one") == ["one-shop"]

    def test_nothing_is_guessed(self, machine, select):
        with pytest.raises(NotFoundError):
            select("blgo")
        with pytest.raises(AmbiguousError):
            select("shop")
        talk(machine, machine.root / "docs")
        machine.run("snapshot", "--all")
        with pytest.raises(AmbiguousError):
            select("docs")


def test_an_exclusion_that_followed_a_clone_can_be_seen_and_lifted(installed):
    private = repository(installed.root / "private", "https://example.com/me/app")
    installed.run("config", "add", "exclude", private)
    clone = shutil.copytree(private, installed.root / "clone")
    private.rename(installed.root / "out-of-sight")
    session = talk(installed, clone)
    installed.run("snapshot", "--all")
    assert archived(installed) == set()
    assert "This folder is excluded" in installed.out("doctor", cwd=clone)
    installed.run("config", "remove", "exclude", clone)
    installed.run("snapshot", "--all")
    assert archived(installed) == {session.id}
