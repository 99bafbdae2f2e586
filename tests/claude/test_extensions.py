import subprocess
from pathlib import Path

import pytest

from ccarchive.claude import extensions
from tests.support.machine import BIN, REPOSITORY

NOTHING = extensions.Changes({}, [], [])
SKILL = Path("skills", "ccarchive-recall", "SKILL.md")


def install(folder, scope="user"):
    extensions.apply(extensions.for_install(str(folder), scope))


def uninstall(folder):
    extensions.apply(extensions.for_uninstall(str(folder)))


@pytest.mark.parametrize(
    ("own", "plugins"),
    [
        ("diff.md", "commands/diff.md"),
        ("pin.md", "commands/pin.md"),
        ("recall.md", "skills/recall/SKILL.md"),
    ],
)
def test_the_plugin_has_the_same_texts(own, plugins):
    assert (
        Path(extensions.PROMPTS, own).read_bytes() == (REPOSITORY / "hooks" / plugins).read_bytes()
    )


@pytest.mark.parametrize("scope", ["user", "project", "local"])
def test_installing_is_repeatable_and_uninstalling_leaves_nothing(tmp_path, scope):
    install(tmp_path, scope)
    assert (tmp_path / SKILL).exists()
    assert extensions.for_install(str(tmp_path), scope) == NOTHING
    uninstall(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_users_own_and_edited_files_stay(tmp_path):
    own = tmp_path / "commands" / "ccarchive" / "diff.md"
    own.parent.mkdir(parents=True)
    own.write_bytes(b"Mine \xff")
    install(tmp_path)
    edited = (tmp_path / SKILL).read_bytes() + b"Also look in docs/.\n"
    (tmp_path / SKILL).write_bytes(edited)
    assert extensions.for_uninstall(str(tmp_path)).left_alone == [str(own), str(tmp_path / SKILL)]
    install(tmp_path)
    uninstall(tmp_path)
    left = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {own: b"Mine \xff", tmp_path / SKILL: edited}


def test_a_local_installation_stays_out_of_git(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    install(tmp_path / ".claude", "local")
    assert subprocess.check_output(["git", "-C", tmp_path, "status", "--porcelain"]) == b""


def test_a_program_that_is_not_on_path_is_named_in_full_and_an_outdated_file_is_updated(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    install(tmp_path)
    assert BIN.as_posix() in (tmp_path / SKILL).read_text(encoding="utf-8")
    monkeypatch.setenv("PATH", str(BIN))
    install(tmp_path)
    assert "Bash(ccarchive recall:*)" in (tmp_path / SKILL).read_text(encoding="utf-8")
