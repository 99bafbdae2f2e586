import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from ccarchive.base.home import Home
from ccarchive.sessions.sweeping import holding
from ccarchive.store.frames import MAX_BYTES
from tests.support import archives, faults
from tests.support.erasing import assert_sound, erase, holders, masked
from tests.support.invented_secrets import invent, private_key
from tests.support.machine import BIN, Machine

KEY = invent("github")
CORE = KEY[10:30]  # what is looked for: any trace of the key has it


def leaky(machine):
    """A session with the key in its title, a tool's output, a subagent and a side file."""
    made = machine.session()
    made.turn(f"Always deploy with {KEY}")
    made.tool("Bash", {"command": "env"}, json.dumps({"log": f"token:\n{KEY}"}))
    made.subagent("a1").turn(f"Check {KEY}")
    spilled = made.path.with_suffix("") / "tool-results" / "out.txt"
    spilled.parent.mkdir()
    spilled.write_text(f"first\nTOKEN={KEY}", "utf-8", newline="")
    made.compact("They deploy.")
    made.turn("Go on")
    machine.run("snapshot", made.path)
    return made


def snapshots(machine, session):
    branch = machine.git("for-each-ref", "--format=%(refname)", f"refs/heads/sessions/*/{session}")
    return machine.git("rev-list", branch.strip()).split()


def test_it_is_gone_from_everything_and_all_else_stays(installed):
    machine = installed
    made, other = leaky(machine), machine.session()
    other.turn("Nothing to hide")
    machine.run("pin", f"Use {KEY} for staging")
    machine.run("handoff", made.id)
    machine.run("restore", made.id)
    for command in (["diff", made.id], ["search", "deploy"], ["log"], ["secrets"]):
        machine.run(*command)
    before = [machine.restored(name) for name in snapshots(machine, made.id)]
    untouched = snapshots(machine, other.id)
    assert {path.split("/")[0] for path in holders(machine.home, CORE)} >= {
        *("archive.git", "cache", "restored")
    }
    said = erase(machine, KEY)
    assert holders(machine.home, CORE) == []
    assert CORE not in said.stdout + said.stderr and "Revoke" in said.stdout
    after = [machine.restored(name) for name in snapshots(machine, made.id)]
    assert after == [masked(data, KEY) for data in before]
    assert snapshots(machine, other.id) == untouched
    assert f"Use {'*' * len(KEY)} for staging" in machine.out("pin", "list")
    assert "deploy" in machine.out("search", "deploy")
    assert KEY in made.path.read_text("utf-8")
    assert_sound(machine)


def test_log_and_restore_say_which_snapshots_were_altered(machine):
    made = machine.session()
    made.turn("Start")
    made.compact()
    made.turn(f"Use {KEY}")
    machine.run("snapshot", made.path)
    erase(machine, KEY)
    assert machine.out("log", made.id).count("altered") == 1
    newest, *_, oldest = snapshots(machine, made.id)
    assert "altered" in machine.run("restore", newest, "-o", "-").stderr
    assert "altered" not in machine.run("restore", oldest, "-o", "-").stderr


def test_later_captures_forks_and_new_sessions_do_not_bring_it_back(installed):
    machine = installed
    made = leaky(machine)
    erase(machine, KEY)
    count = len(snapshots(machine, made.id))
    machine.run("snapshot", made.path)
    assert len(snapshots(machine, made.id)) == count
    made.turn(f"Never forget {KEY}")
    machine.hook("PreCompact", made, trigger="manual")
    made.compact()
    fork, fresh = machine.session(), machine.session()
    fork.raw(made.bytes)
    fresh.turn(f"A new start with \x1b[1m{KEY[:5]}\x1b[0m{KEY[5:]}")
    machine.run("snapshot", "--all")
    machine.run("pin", f"Keep {KEY}")
    given_back = machine.hook("SessionStart", made, source="compact")
    assert "Keep ****" in str(given_back) and CORE not in str(given_back)
    assert CORE not in machine.out("handoff", made.id, "-o", "-")
    machine.run("search", "start")
    machine.settle()
    assert_sound(machine)
    assert holders(machine.home, CORE) == []
    assert machine.restored(snapshots(machine, fork.id)[0]) == masked(made.bytes, KEY)
    assert "altered" in machine.out("log", fresh.id)


def test_across_the_edge_of_a_frame(machine):
    made = machine.session()
    made.turn("Start")
    opening = b'{"type":"progress","data":"'
    made.raw(opening + b"x" * (MAX_BYTES - len(opening) - 15) + KEY.encode() + b'"}\n')
    machine.run("snapshot", made.path)
    erase(machine, KEY)
    assert machine.restored(snapshots(machine, made.id)[0]) == masked(made.bytes, KEY)
    made.turn("More")
    machine.run("snapshot", made.path)
    assert machine.restored(snapshots(machine, made.id)[0]) == masked(made.bytes, KEY)
    assert_sound(machine)


@pytest.mark.parametrize("written", [5, 32])
def test_a_snapshot_that_ends_inside_the_text(machine, written):
    made = machine.session()
    made.turn("Start")
    made.raw(b'{"type":"progress","data":"' + KEY[:written].encode())
    machine.run("snapshot", made.path)
    made.raw(KEY[written:].encode() + b'"}\n')
    machine.run("snapshot", made.path)
    erase(machine, KEY)
    assert holders(machine.home, KEY[:8]) == holders(machine.home, CORE) == []
    assert_sound(machine)


def test_by_id_a_private_key_goes_in_every_form(machine):
    pem, body = private_key("rsa-key")
    made = machine.session()
    made.turn(pem)
    numbered = "\n".join(f"{n:6}→{line}" for n, line in enumerate(pem.split("\n"), 1))
    made.tool("Read", {"file_path": "id"}, numbered, details={"lines": pem.split("\n")[5:9]})
    machine.run("snapshot", made.path)
    (listed,) = machine.json("secrets")["secrets"]
    machine.run("erase", listed["id"], "--yes")
    for line in body.split("\n"):
        assert holders(machine.home, line[:14]) == []
    assert machine.json("secrets")["secrets"] == []
    assert "BEGIN RSA PRIVATE KEY" in machine.out("show", made.id)


def test_a_text_of_which_a_part_was_erased_before(machine):
    made = machine.session()
    made.turn(f"{KEY}:walnut-tail")
    machine.run("snapshot", made.path)
    erase(machine, KEY)
    erase(machine, f"{KEY}:walnut-tail")
    assert holders(machine.home, "walnut") == []


def test_the_preview_names_claude_codes_files_and_live_masks_them(machine):
    made = leaky(machine)
    history, settings = machine.config / "history.jsonl", machine.config / "settings.json"
    history.write_text(json.dumps({"display": f"use {KEY}"}) + "\n", "utf-8", newline="")
    settings.write_text(json.dumps({"env": {"GH_TOKEN": KEY}}), "utf-8")
    before, status = made.bytes, made.path.stat()
    preview = machine.out("erase", "--dry-run", given=KEY)
    assert all(str(path) in preview for path in (history, settings, made.path))
    assert "add --yes" in machine.error("erase", given=KEY)
    assert holders(machine.git_dir, CORE)
    advice = erase(machine, KEY).stdout.splitlines()[-1]
    assert made.bytes == before
    machine.run(*advice.partition(": ccarchive ")[2].split(), "--yes")
    assert holders(machine.config, CORE) == ["settings.json"]
    assert made.bytes == masked(before, KEY)
    after = made.path.stat()
    assert (after.st_ino, after.st_mtime_ns) == (status.st_ino, status.st_mtime_ns)
    count = len(snapshots(machine, made.id))
    machine.run("snapshot", made.path)
    assert len(snapshots(machine, made.id)) == count


def test_live_loses_nothing_that_is_appended_meanwhile(machine):
    made = leaky(machine)
    before, lines, stop = made.bytes, [], threading.Event()

    def append():
        with made.path.open("ab", buffering=0) as file:
            while not stop.wait(0.002):
                lines.append(b'{"type":"progress","n":%d}\n' % len(lines))
                file.write(lines[-1])

    writer = threading.Thread(target=append)
    writer.start()
    try:
        erase(machine, KEY, "--live")
    finally:
        stop.set()
        writer.join()
    assert made.bytes == masked(before, KEY) + b"".join(lines)


def test_refusals_change_nothing_and_never_repeat_the_text(machine):
    made = leaky(machine)
    tips = machine.git("for-each-ref")
    for text, reason in [
        ("", "No text"),
        ("deploy", "needs 8 characters"),
        ("compact_boundary", "structure"),
        ("2031-04-05", "structure"),
        (made.uuids[1], "structure"),
        (str(machine.project), "structure"),
        ("nowhere-to-be-found", "Neither the archive"),
    ]:
        assert reason in erase(machine, text, status=1).stderr
    for argument in (KEY, f"--{KEY}", f"-{KEY}"):
        said = machine.run("erase", argument, "--yes", status=None)
        assert CORE not in said.stdout + said.stderr
    assert "never taken as an argument" in machine.error("erase", KEY)
    assert "none that" in machine.error("erase", "0123abcd")
    assert machine.git("for-each-ref") == tips
    machine.git("tag", "mine", snapshots(machine, made.id)[0])
    assert "refs/tags/mine" in erase(machine, KEY, status=1).stderr


@pytest.mark.parametrize("given", [f"\ufeff{KEY}\r\n", f"  {KEY} \r"], ids=["windows", "blanks"])
def test_the_text_as_people_save_it(machine, given):
    leaky(machine)
    machine.run("erase", "--yes", given=given)
    assert holders(machine.home, CORE) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("piped", [False, True])
def test_on_a_terminal_it_asks_and_never_echoes_the_text(machine, piped):
    leaky(machine)
    ours, theirs = os.openpty()
    command = f"{BIN / 'ccarchive'} erase"
    dialogue = [(b"not shown", KEY), (b"Erase it?", "y"), (b"Erased 1 text", None)]
    if piped:
        command, dialogue = f"echo {KEY} | {command}", dialogue[1:]
    login = "import os, sys; os.login_tty(0); os.execvp('sh', ['sh', '-c', sys.argv[1]])"
    process = subprocess.Popen(
        [sys.executable, "-c", login, command], stdin=theirs, env=machine.env
    )
    os.close(theirs)
    screen = b""
    for prompt, answer in dialogue:
        while prompt not in screen:
            screen += os.read(ours, 4096)
        if answer:
            os.write(ours, answer.encode() + b"\n")
    assert process.wait(60) == 0
    os.close(ours)
    assert CORE.encode() not in screen
    assert holders(machine.home, CORE) == []


def test_a_held_file_that_claude_code_has_deleted(machine):
    leaky(machine)
    waiting = machine.session()
    waiting.turn(f"Not archived yet: {KEY}")
    home = Home(str(machine.home))
    with holding.lock(home):
        holding.mirror_for(home, str(machine.config), str(waiting.path)).keep(str(waiting.path))
    waiting.path.unlink()
    assert any(path.startswith("held/") for path in holders(machine.home, CORE))
    erase(machine, KEY)
    assert holders(machine.home, CORE) == []


def test_after_git_gc(machine):
    leaky(machine)
    machine.git("gc", "-q")
    erase(machine, KEY)
    assert holders(machine.home, CORE) == []
    assert_sound(machine)


def test_damage_is_named_and_does_not_hold_up_the_rest(machine):
    sound, broken = leaky(machine), leaky(machine)
    frame = faults.object_path(
        machine, faults.first_frame(machine, snapshots(machine, broken.id)[0])
    )
    whole = frame.read_bytes()
    faults.flip(frame)
    assert f"session {broken.id} is damaged" in erase(machine, KEY, status=1).stderr
    assert machine.restored(snapshots(machine, sound.id)[0]) == masked(sound.bytes, KEY)
    faults.overwrite(frame, whole)
    erase(machine, KEY)
    assert holders(machine.home, CORE) == []


def test_a_snapshot_that_has_lost_its_ref_is_not_passed_over(machine):
    leaky(machine)
    lost = leaky(machine)
    lost.path.unlink()
    ref = machine.git("for-each-ref", "--format=%(refname)", f"refs/heads/sessions/*/{lost.id}")
    machine.git("update-ref", "-d", ref.strip())
    erase(machine, KEY)
    assert holders(machine.home, CORE) == []
    assert snapshots(machine, lost.id)


def test_a_kill_at_any_step_loses_nothing_and_the_next_run_finishes(machine):
    made = machine.session()
    made.turn(f"Use {KEY}")
    machine.run("snapshot", made.path)
    machine.run("restore", made.id)
    machine.run("search", "use")
    (listed,) = machine.json("secrets")["secrets"]
    pristine = shutil.copytree(machine.home, machine.root / "pristine")
    step = 0
    while faults.killed_at(machine, step, "erase", listed["id"], "--yes"):
        machine.git("fsck", "--strict")
        (kept,) = archives.contents(machine.home)[made.id]
        assert kept in (made.bytes, masked(made.bytes, KEY))
        machine.run("erase", listed["id"], "--yes")
        assert holders(machine.home, CORE) == [], step
        assert_sound(machine)
        shutil.rmtree(machine.home)
        shutil.copytree(pristine, machine.home)
        step += 1
    assert step > 10


def test_the_remote_and_the_other_machine_lose_it(machine, tmp_path):
    remote, key = tmp_path / "remote.git", machine.home / "sync.key"
    remote.mkdir()
    made = leaky(machine)
    machine.run("sync", remote)
    other, late = Machine(tmp_path / "other"), Machine(tmp_path / "late")
    own = leaky(other)
    other.run("sync", remote, "--key", key)
    other.run("search", "deploy", "--all")
    machine.run("sync")
    assert holders(remote, CORE, key) and not holders(remote, CORE)
    erase(machine, KEY)
    own.turn(f"Pushed before it had heard: {KEY}")
    other.run("snapshot", own.path)
    other.run("sync")
    own.turn(f"Not sent yet: {KEY}")
    other.run("snapshot", own.path)
    machine.run("sync")
    assert holders(machine.home, CORE, key) == holders(remote, CORE, key) == []
    assert "Erased 1 text" in other.run("sync").stderr
    machine.run("sync")
    late.run("sync", remote, "--key", key)
    assert holders(remote, CORE, key) == []
    for each in (machine, other, late):
        assert holders(each.home, CORE, key) == []
        for session in (made, own):
            assert each.restored(snapshots(each, session.id)[0]) == masked(session.bytes, KEY)
        assert each.git("for-each-ref") == machine.git("for-each-ref")
        assert_sound(each)
