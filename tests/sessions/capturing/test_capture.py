import hashlib
import os
import random
import shutil
import subprocess

import pytest

from tests.support import faults
from tests.support.platforms import SYMLINKS, WINDOWS, assert_mode, posix_only


def pairs(machine, name):
    return [(r["event"], r["compaction"]) for r in machine.json("log", name) if r["compaction"]]


def stored_bytes(machine):
    return sum(path.stat().st_size for path in machine.git_dir.rglob("*") if path.is_file())


def test_past_compactions_get_their_exact_pairs_once(machine):
    session = machine.session()
    states = []
    for number in range(3):
        session.turn(f"step {number}")
        states.append((session.compact(), session.bytes))
    session.turn("after")
    machine.run("snapshot", session.path)
    assert "nothing new" in machine.out("snapshot", session.path)
    whole = session.bytes
    session.path.unlink()
    assert pairs(machine, session.id) == [
        (e, n) for n in (1, 2, 3) for e in ("pre-compact", "post-compact")
    ]
    for number, (before, after) in enumerate(states, 1):
        assert machine.restored(f"{session.id}@{number}:pre") == before
        assert machine.restored(f"{session.id}@{number}:post") == after
    last = machine.json("log", session.id)[-1]
    assert (last["bytes"], last["sha256"]) == (len(whole), hashlib.sha256(whole).hexdigest())
    assert "post-compact 3 (manual)" in machine.git("log", "--all", "--oneline")
    machine.git("fsck", "--strict")


@pytest.mark.parametrize("step", [37, 211])
def test_a_pair_is_exact_wherever_earlier_snapshots_tore_the_file(machine, step):
    from ccarchive.base.config import Config
    from ccarchive.base.home import Home
    from ccarchive.sessions.capturing.capture import Request, capture
    from ccarchive.store.repository import Repository

    session = machine.session()
    session.turn("one")
    before = session.compact()
    after = session.bytes
    session.turn("two")
    whole = session.bytes
    for end in sorted({*range(len(before) - step, len(whole), step), len(after) - 1, len(whole)}):
        session.path.write_bytes(whole[:end])
        capture(
            Repository(Home(str(machine.home))), Config({}), Request(str(session.path), "manual")
        )
    assert pairs(machine, session.id) == [("pre-compact", 1), ("post-compact", 1)]
    assert machine.restored(f"{session.id}@1:pre") == before
    assert machine.restored(f"{session.id}@1:post").startswith(after[:-1])


def test_an_append_stores_only_the_new_bytes(machine):
    session, noise = machine.session(), random.Random(1)
    session.turn(noise.randbytes(1_000_000).hex())
    machine.run("snapshot", session.path)
    size = stored_bytes(machine)
    session.turn(noise.randbytes(10_000).hex())
    machine.run("snapshot", session.path)
    assert 10_000 < stored_bytes(machine) - size < 15_000


@posix_only
def test_a_change_that_keeps_size_and_mtime_is_noticed(machine):
    session = machine.session()
    session.turn("left")
    machine.run("snapshot", session.path)
    first, status = session.bytes, session.path.stat()
    session.path.write_bytes(first.replace(b"left", b"lift"))
    os.utime(session.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [machine.restored(r["id"]) for r in machine.json("log", session.id)] == [
        first,
        session.bytes,
    ]


def test_numbers_survive_pruning_blanking_and_repeats(machine):
    session = machine.session()
    session.turn("early words")
    first = session.compact()
    machine.run("snapshot", session.path)
    repeated = session.bytes[len(first) :]
    session.path.write_bytes(b"\n")
    assert len(machine.json("log", session.id)) == 2
    session.path.write_bytes(b"")
    session.turn("later words")
    second = session.compact()
    session.raw(repeated + repeated)
    assert [number for _, number in pairs(machine, session.id)] == [1, 1, 2, 2]
    assert machine.restored(f"{session.id}@1:pre") == first
    assert machine.restored(f"{session.id}@2:pre") == first + repeated + second
    assert "early words" in machine.out("diff", session.id, "-n", 1, "--json")


@pytest.mark.parametrize(
    "oddity",
    [
        b'{"type":"user","uuid":"torn',
        b"\0" * 5000,
        b"\xff\xfe\n",
        b"[" * 100_000 + b"\n",
        b'{"a":"\\ud800"}{"b":1}\r\n',
    ],
    ids=["torn", "nul", "binary", "deep", "glued"],
)
def test_odd_bytes_are_stored_exactly_and_hide_no_compaction(machine, oddity):
    session = machine.session()
    session.turn("hello")
    session.raw(oddity)
    machine.run("snapshot", session.path)
    assert machine.restored(session.id) == session.bytes
    before = session.compact()
    assert machine.restored(f"{session.id}@1:pre") == before[: before.rfind(b"\n") + 1]
    assert machine.restored(f"{session.id}@1:post") == session.bytes


def test_a_line_longer_than_a_frame(machine):
    session = machine.session()
    session.turn("hello")
    session.user("x" * 20_000_000)
    before = session.compact()
    machine.run("snapshot", session.path)
    assert machine.restored(session.id) == before
    assert machine.json("log", session.id)[0]["lines"] == 3


def test_a_moved_file_is_the_same_session(installed):
    session = installed.session()
    session.turn("one")
    installed.run("snapshot", "--all")
    moved = installed.config / "projects" / "-elsewhere" / session.path.name
    moved.parent.mkdir()
    session.path = session.path.rename(moved)
    session.turn("two")
    assert len(installed.json("log", session.id)) == 2
    assert installed.restored(session.id) == session.bytes


AWKWARD = "日本語 it's" if WINDOWS else '日本語 "quoted" it\'s'


@pytest.mark.parametrize("name", ["my 'odd' セッション", "-rf", "a.lock", "..x", "a@2", ".git"])
def test_any_file_name_is_a_session(machine, name):
    session = machine.session(name, project=machine.root / AWKWARD)
    session.turn("こんにちは")
    machine.run("snapshot", session.path, env={"LANG": "C", "PYTHONIOENCODING": "cp932"})
    assert [row["session"] for row in machine.json("log", "--all")] == [name]
    assert machine.out("restore", "-o", "-", "--", name, text=False) == session.bytes
    machine.git("fsck", "--strict")


def whole_session(machine):
    session = machine.session()
    plan = machine.config / "plans" / "own.md"
    session.turn("plan it")
    session.tool("Write", {"file_path": str(plan), "content": "# Plan"})
    agent = session.subagent("a1")
    agent.turn("look around")
    agent.compact()
    beside = session.path.with_suffix("")
    files = {
        "subagents/agent-a1.jsonl": agent.path,
        "tool-results/big.txt": beside / "tool-results" / "big.txt",
        "tool-results/empty.txt": beside / "tool-results" / "empty.txt",
        "tasks/1.json": machine.config / "tasks" / session.id / "1.json",
        "plans/own.md": plan,
    }
    for name, path in list(files.items())[1:]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("" if "empty" in name else f"content of {name}")
    return session, files


def test_side_files_come_back_and_nothing_else_goes_in(machine):
    session, files = whole_session(machine)
    beside, credentials = session.path.with_suffix(""), machine.config / ".credentials.json"
    for path in (credentials, machine.config / "plans" / "other.md", beside / "notes.txt"):
        path.write_text("swordfish")
    if SYMLINKS:
        (beside / "tool-results" / "link.txt").symlink_to(credentials)
        (beside / "tool-results" / "folder").symlink_to(machine.config)
        (machine.config / "plans" / "linked.md").symlink_to(credentials)
        session.path.with_name("linked.jsonl").symlink_to(credentials)
    if not WINDOWS:
        os.mkfifo(beside / "tool-results" / "pipe")
    session.tool("Read", {"file_path": str(machine.config / "plans" / "linked.md")})
    machine.run("snapshot", "--all")
    wanted = {name: path.read_bytes() for name, path in files.items()}
    shutil.rmtree(machine.config)
    machine.run("restore", session.id, "-o", "out/copy.jsonl")
    folder = machine.project / "out" / "copy"
    assert {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    } == wanted
    assert not faults.holders(machine.home, "swordfish")
    assert pairs(machine, session.id) == []
    assert pairs(machine, f"{session.id}/a1") == [("pre-compact", 1), ("post-compact", 1)]
    assert machine.restored(f"{session.id}/a1@1:post") == wanted["subagents/agent-a1.jsonl"]
    machine.git("fsck", "--strict")


def test_a_change_to_a_side_file_alone_is_caught_up(machine):
    session, files = whole_session(machine)
    machine.run("snapshot", "--all")
    for name in ("plans/own.md", "tasks/1.json", "tool-results/big.txt"):
        machine.run("log")
        files[name].write_text(f"changed {name}")
        assert f"changed {name}" in machine.out("show", session.id, "--file", name)


@pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")
def test_the_documented_recipe_recovers_a_snapshot(machine):
    session = machine.session()
    for number in range(12):
        session.turn(f"step {number}")
        before = session.compact()
    machine.run("snapshot", session.path)
    variables = {"SNAPSHOT": machine.json("log", session.id)[-2]["id"]}
    recipe = faults.documented("format.md", "## Recovery with stock programs")
    subprocess.run(
        ["sh", "-ec", recipe], cwd=machine.git_dir, env=machine.env | variables, check=True
    )
    assert (machine.git_dir / "session.jsonl").read_bytes() == before


def test_no_git_program_is_needed_and_the_home_is_private(machine):
    session = machine.session()
    session.turn("hello")
    machine.home.mkdir(mode=0o755)
    for arguments in (["snapshot", session.path], ["verify"], ["restore"]):
        machine.run(*arguments, env={"PATH": ""}, umask=0)
    assert_mode(machine.home, 0o700)


def test_a_newer_format_is_refused_by_name(machine):
    session = machine.session()
    session.turn("hello")
    machine.run("snapshot", session.path)
    (machine.git_dir / "ccarchive-format").write_text("3\n")
    for arguments in (["snapshot", session.path], ["log"], ["verify"], ["restore", session.id]):
        assert "format 3" in machine.error(*arguments)


def test_what_is_no_transcript_is_named_and_the_rest_is_stored(machine):
    session = machine.session()
    session.turn("hello")
    error = machine.error("snapshot", "absent.jsonl", machine.root, session.path)
    assert "absent.jsonl" in error and "Not a regular file" in error
    assert machine.restored(session.id) == session.bytes


def test_a_side_file_with_a_colon_in_its_name(machine):
    session, files = whole_session(machine)
    files["tool-results/big.txt"].with_name("mcp:tool.txt").write_text("spilled")
    machine.run("snapshot", session.path)
    assert "spilled" in machine.out("show", session.id, "--file", "tool-results/mcp:tool.txt")
