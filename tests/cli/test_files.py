"""`files` and `restore --file`, through the installed command."""

import hashlib
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.edits import edit, read, write
from tests.support.platforms import SYMLINKS, assert_mode, needs_symlinks


@pytest.fixture
def session(installed):
    made = installed.session()
    made.user("Write the invoice exporter")
    write(made, "src/export.py", "one\n")
    made.user("Count invoices in words")
    made.between = made.time
    made.line = edit(made, "src/export.py", "one\n", "one", "two")
    return made


def test_the_list_marks_files_that_are_gone_or_differ(installed, session):
    for name, on_disk in (("same.txt", b"text\r\n"), ("differs.txt", b"other\n")):
        write(session, name, "text\n")
        (installed.project / name).write_bytes(on_disk)
    read(session, "only-read.txt", "text\n")
    for _ in ("indexing", "indexed"):
        listed = {Path(file["path"]).name: file["status"] for file in installed.json("files")}
        assert listed == {"export.py": "gone", "same.txt": "same", "differs.txt": "differs"}
    assert "gone     src/export.py" in installed.out("files")


def test_filters_keep_the_numbers_of_versions(installed, session):
    later = installed.session(start=session.time + timedelta(hours=1))
    write(later, "src/export.py", "three\n", before="two\n")
    write(later, "b.py", "b\n")
    assert len(installed.json("files", "--session", session.id[:8])) == 1
    for chosen in (["--session", later.id], ["--since", "150min"]):
        assert [v["version"] for v in installed.json("files", "export.py", *chosen)] == [3]
    assert installed.json("files", "--since", "1min") == []


def test_versions_stand_under_the_requests_that_led_to_them(installed, session):
    shown = installed.out("files", "src/export.py", "-p")
    parts = ["> Write the invoice", "+one", "> Count invoices", "-one\n+two"]
    assert sorted(parts, key=shown.index) == parts
    expected = {
        "path": str(installed.project / "src" / "export.py"),
        "version": 2,
        "session": session.id,
        "line": session.line,
        "tool": "Edit",
        "sha256": hashlib.sha256(b"two\n").hexdigest(),
        "source": "recorded",
    }
    assert installed.json("files", "export.py")[1].items() >= expected.items()
    assert installed.out("files", "export.py", "--version", 1) == "one\n"


def test_ways_to_name_a_file(installed, session):
    write(session, "tests/export.py", "t\n")
    write(session, "app/[id].tsx", "x\n")
    (installed.project / ".git").mkdir()
    (installed.project / "src").mkdir()
    absolute = installed.project / "src" / "export.py"
    for typed in (absolute, "./src/export.py", "src/*.py", "src/**/*.py"):
        assert len(installed.json("files", typed)) == 2
    assert len(installed.json("files", "export.py", cwd=installed.project / "src")) == 2
    assert len(installed.json("files", "*.py")) == 3
    assert len(installed.json("files", "[id].tsx")) == 1
    assert "tests/export.py" in installed.error("files", "export.py")
    assert "--all" in installed.error("files", "port.py")


def test_a_worktree_counts_as_the_project(installed, session):
    def git(*arguments):
        line = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        subprocess.run(line, cwd=installed.project, env=installed.env, check=True)

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "start")
    git("worktree", "add", "-q", "../tree")
    other = installed.session(project=installed.root / "tree", start=session.time)
    write(other, "src/export.py", "in the worktree\n")
    installed.run("snapshot", other.path)
    git("worktree", "remove", "../tree")
    assert len(installed.json("files", "src/export.py")) == 3
    installed.run("restore", "--file", "export.py")
    assert (installed.project / "src" / "export.py").read_text() == "in the worktree\n"


def test_restore_puts_a_file_back_and_overwrites_nothing_unasked(installed, session):
    place = installed.project / "src" / "export.py"
    installed.run("snapshot", session.path)
    shutil.rmtree(installed.config / "projects")
    assert installed.out("restore", "--file", "export.py").strip() == str(place)
    place.chmod(0o750)
    assert "--force" in installed.error("restore", "--file", "export.py", "--version", 1)
    assert place.read_text() == "two\n"
    installed.run("restore", "--file", "export.py", "--at", session.between.isoformat(), "--force")
    assert place.read_bytes() == b"one\n"
    assert_mode(place, 0o750)
    assert "has 2 versions" in installed.error("restore", "--file", "export.py", "--version", 3)
    assert "first version" in installed.error(
        "restore", "--file", "export.py", "--at", "2020-01-01"
    )


def test_a_name_with_unusual_spaces_goes_back_to_its_place(installed, session):
    name = "請求 書\u00a0\u200cé.txt"
    write(session, name, "text\n")
    installed.run("restore", "--file", name)
    assert (installed.project / name).read_text() == "text\n"


def test_a_glob_restores_all_that_it_can(installed, session):
    write(session, "src/b.py", "b\n")
    edit(session, "src/c.py", "c\n", "c", "d", original=False)
    assert "Restored 2 of 3" in installed.error("restore", "--file", "src/*", "-o", "out/")
    assert (installed.project / "out" / "src" / "b.py").read_text() == "b\n"
    assert "ambiguous" in installed.error("restore", "--file", "src/*", "-o", "-")


def test_a_version_that_is_not_known_is_not_replaced_by_an_older_one(installed, session):
    edit(session, "src/export.py", "changed by hand\n", "hand", "Claude", original=False)
    assert "--version 2" in installed.error("restore", "--file", "export.py")
    assert not (installed.project / "src").exists()


@pytest.mark.parametrize(
    "name", ["../home/x.sh", pytest.param("link/x.sh", marks=needs_symlinks), ".git/hooks/x.sh"]
)
def test_a_recorded_path_leads_only_into_the_project(installed, session, name):
    if SYMLINKS:
        (installed.project / "link").symlink_to(installed.root / "home")
    write(session, name, "content\n")
    written = Path(installed.out("restore", "--file", "x.sh", "--force").strip())
    assert written.is_relative_to(installed.home / "restored")
    assert list(installed.root.rglob("x.sh")) == [written]


def test_another_projects_file_needs_all(installed, session):
    elsewhere = installed.root / "elsewhere"
    elsewhere.mkdir()
    assert "--all" in installed.error("restore", "--file", "export.py", cwd=elsewhere)
    given = installed.out("restore", "--file", "export.py", "--all", "-o", "-", cwd=elsewhere)
    assert given == "two\n"


def test_line_ends_that_were_not_recorded_follow_the_file_on_disk(installed, session):
    (installed.project / "dos.txt").write_bytes(b"later\r\n")
    edit(session, "dos.txt", "a\nb\n", "a", "c")
    result = installed.run("restore", "--file", "dos.txt", "-o", "-", text=False)
    assert result.stdout == b"c\r\nb\r\n"
    assert b"line ends" in result.stderr


def test_recorded_text_cannot_steer_the_terminal(installed, session):
    session.user("Rename the \x1b]0;title\x07 window")
    write(session, "a\x1b]0;x\x07.py", "\x1b]52;c;eA==\x07\n")
    assert "\x1b" not in installed.out("files") + installed.out("files", "a*.py", "-p")


def test_forget_leaves_nothing_in_the_index(installed, session):
    installed.run("files")
    assert b"Count invoices" in (installed.home / "cache" / "index.sqlite").read_bytes()
    installed.run("forget", session.id, "--yes")
    for path in (installed.home / "cache").iterdir():
        assert b"Count invoices" not in path.read_bytes()
        assert b"export.py" not in path.read_bytes()


def test_what_erase_altered_is_said_to_be(installed, session):
    secret = "hunter2-Zq81-correct-horse"
    write(session, "key.txt", f"password {secret}\n")
    installed.run("files")
    installed.run("erase", "--yes", given=secret)
    [version] = installed.json("files", "key.txt")
    assert version["altered"]
    assert not installed.json("files", "export.py")[0]["altered"]
    for arguments in (["--file", "key.txt", "-o", "-"], ["-o", "-"], ["--resume"]):
        result = installed.run("restore", *arguments)
        assert "erase` masked" in result.stderr
        assert secret not in result.stdout
