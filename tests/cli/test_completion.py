import os
import re
import select
import shutil
import subprocess

import pytest

from tests.support.platforms import open_terminal

FIRST, SECOND = "3f2a91c0-0000-4000-8000-000000000001", "77b00000-0000-4000-8000-000000000002"


@pytest.fixture
def archived(machine):
    first, second = machine.session(FIRST), machine.session(SECOND)
    for session in (first, first, second):
        session.turn("Add checkpoints")
        session.compact()
    machine.run("snapshot", "--all")
    return machine


def typed_in_bash(machine, lines):
    """Each line as an interactive bash has it after a Tab."""
    ours, theirs = open_terminal()
    bash = subprocess.Popen(
        ["bash", "--norc", "-i"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
        cwd=machine.project,
        env=machine.env | {"TERM": "dumb"},
        start_new_session=True,
    )
    keys = ['eval "$(ccarchive completion bash)"']
    keys += [f"{line}\t\x01echo GOT$((1)) " for line in lines]
    screen = b""
    try:
        for number, line in enumerate(keys):
            while len(re.findall(rb"bash-[\d.]+[$#] $", screen[-40:])) == 0 or (
                screen.count(b"GOT1") < number - 1
            ):
                screen += _read(ours)
            os.write(ours, f"{line}\n".encode())
            screen += _read(ours)
        while not re.search(rb"(GOT1 .*\n(?s:.*)){%d}" % len(lines), screen):
            screen += _read(ours)
    finally:
        bash.kill()
        bash.wait()
        os.close(ours)
        os.close(theirs)
    return [line.strip() for line in re.findall(r"GOT1 (.*)", screen.decode())]


def _read(terminal):
    assert select.select([terminal], [], [], 60)[0], "bash does not answer"
    return os.read(terminal, 4096)


def offered(machine, line):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    rows = machine.out(env=words | {"_CCARCHIVE_COMPLETE": "bash_complete"}).split()
    return [row.removeprefix("plain,") for row in rows]


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_a_real_bash_completes_across_at_signs_and_colons(archived):
    (archived.project / "notes.jsonl").touch()
    commit = archived.json("log", FIRST)[0]["id"]
    expected = {
        "ccarchive rest": "ccarchive restore",
        "ccarchive log 3f": f"ccarchive log {FIRST}",
        "ccarchive restore 3f2a@2": "ccarchive restore 3f2a@2:p",
        "ccarchive restore 3f2a@2:pr": "ccarchive restore 3f2a@2:pre",
        "ccarchive diff 3f2a@1:pre 77b@1:po": "ccarchive diff 3f2a@1:pre 77b@1:post",
        f"ccarchive show {commit[:7]}": f"ccarchive show {commit[:10]}",
        "ccarchive search x --session=77": f"ccarchive search x --session={SECOND}",
        "ccarchive diff not": "ccarchive diff notes.jsonl",
    }
    assert typed_in_bash(archived, list(expected)) == list(expected.values())


def test_what_is_offered(archived):
    assert sorted(offered(archived, "ccarchive log ")) == [FIRST, SECOND]
    pair = [f"{SECOND}@1:pre", f"{SECOND}@1:post"]
    assert offered(archived, "ccarchive restore 77b") == [SECOND, *pair]
    assert offered(archived, "ccarchive restore @") == []


def test_completing_creates_no_archive(machine):
    assert offered(machine, "ccarchive restore ab") == []
    assert not machine.home.exists()


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script(machine, shell):
    assert f"_CCARCHIVE_COMPLETE={shell}_complete" in machine.out("completion", shell)
