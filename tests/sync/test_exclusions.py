import shutil

import pytest

from tests.support import faults
from tests.support.syncing import decrypted, sessions, work


def repository(folder, url):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {url}\n')
    return folder


def work_in(machine, folder, text):
    session = machine.session(project=folder)
    session.turn(text)
    return session


def test_a_machine_with_a_copy_of_the_transcripts_does_not_import_what_is_excluded(by_path):
    first = by_path.machine("a")
    (secret := first.root / "secret").mkdir()
    work_in(first, secret, "swordfish")
    harmless = work_in(first, first.project, "harmless")
    first.run("config", "add", "exclude", secret)
    first.run("sync", by_path.url)
    by_path.key, second = first.home / "sync.key", by_path.machine("b")
    shutil.copytree(first.config / "projects", second.config / "projects")
    told = second.run("sync", by_path.url, "--key", by_path.key).stderr
    assert f"Excluded, as on another machine: {secret}" in told
    second.run("install")
    for machine in (second, first):
        machine.run("sync")
        assert sessions(machine) == {harmless.id}
        assert not faults.holders(machine.home, "swordfish")
    assert not faults.holders(decrypted(by_path), "swordfish")
    assert not faults.holders(by_path.bare, str(secret))


@pytest.mark.parametrize("tie", ["git remote", "user's folder"])
def test_it_holds_under_another_path_until_any_machine_removes_it(by_path, tie):
    first, second = by_path.join("a"), by_path.join("b")
    here, there = first.root / "home" / "work" / "shop", second.root / "home" / "work" / "shop"
    if tie == "git remote":
        repository(here, "git@example.com:acme/shop.git")
        there = repository(second.root / "src" / "clone", "https://example.com/acme/shop")
    for folder in (here, there):
        folder.mkdir(parents=True, exist_ok=True)
    first.run("config", "add", "exclude", here.parent)
    for machine in (first, second):
        machine.run("sync")
    session = work_in(second, there, "swordfish")
    second.run("snapshot", "--all")
    assert sessions(second) == set()
    (second.home / "config.toml").write_text("exclude = []\n")
    second.run("snapshot", "--all")
    second.run("sync")
    assert "No longer excluded" in first.run("sync").stderr
    assert sessions(first) == {session.id}


def test_what_was_sent_before_the_news_is_not_taken_nor_purged(by_path):
    first, second = by_path.join("a"), by_path.join("b")
    early, gone = work(second, "swordfish"), work(second, "to be forgotten")
    second.run("pin", "swordfish again")
    own = work(first, "also to be forgotten")
    first.run("sync")
    second.run("sync")
    late = work(second, "marlin")
    first.run("config", "add", "exclude", second.project)
    assert "Not taken, as excluded: 2 sessions" in first.run("sync").stderr
    assert not faults.holders(first.home, "swordfish")
    assert f"Not sent, as excluded: 1 session ({late.id})" in second.run("sync").stderr
    assert not faults.holders(decrypted(by_path), "marlin")
    second.run("forget", gone.id, "--yes")
    second.run("sync")
    first.run("forget", own.id, "--yes")
    first.run("sync")
    assert not faults.holders(decrypted(by_path), "to be forgotten")
    (first.home / "config.toml").write_text("")
    first.run("sync")
    assert sessions(first) == {early.id}
    assert first.restored(early.id) == early.bytes


def test_a_lost_settings_file_lifts_nothing(by_path):
    first = by_path.join("a")
    first.run("config", "add", "exclude", "secret-*")
    first.run("sync")
    (first.home / "config.toml").unlink()
    first.run("sync")
    assert "secret-*" in first.out("config", "get", "exclude")


def test_nothing_is_sent_while_the_exclusions_cannot_be_read(by_path):
    first = by_path.join("a")
    work(first, "swordfish")
    (first.home / "config.toml").write_text('exclude = ["unclosed\n')
    assert "paused" in first.error("sync")
    assert not faults.holders(decrypted(by_path), "swordfish")
