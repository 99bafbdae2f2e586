import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import faults
from tests.support.machine import Machine


def listed(machine):
    return {row["session"] for row in machine.json("log", "--all")}


def two_sessions(machine):
    secret, other = machine.session(), machine.session()
    secret.turn("the password is swordfish")
    secret.compact()
    secret.turn("go on")
    secret.compact()
    other.turn("harmless")
    machine.run("snapshot", "--all")
    return secret, other


@pytest.mark.parametrize("packed", [False, True])
def test_the_bytes_really_go(installed, packed):
    secret, other = two_sessions(installed)
    installed.run("pin", "swordfish again", "--session", secret.id)
    for command in (["diff"], ["search", "password"], ["restore"], ["handoff"]):
        installed.run(*command, env={"CLAUDE_CODE_SESSION_ID": secret.id})
    if packed:
        installed.git("gc")
    assert len(faults.holders(installed.home, "swordfish")) > 5
    assert "Forgot 1 session" in installed.out("forget", secret.id[:8], "--yes")
    assert faults.holders(installed.home, "swordfish") == []
    assert installed.json("search", "swordfish") == []
    assert installed.restored(other.id) == other.bytes
    assert secret.path.exists()
    installed.git("fsck", "--strict")
    installed.run("verify")


def test_it_stays_out_until_it_is_named(installed):
    secret, other = two_sessions(installed)
    installed.run("forget", secret.id, "--yes")
    secret.turn("it goes on")
    installed.hook("PreCompact", secret, trigger="manual")
    installed.hook("SessionStart", other, source="startup")
    installed.settle()
    assert "Nothing new" in installed.out("snapshot", "--all")
    assert "was forgotten" in installed.error("snapshot", env={"CLAUDE_CODE_SESSION_ID": secret.id})
    assert listed(installed) == {other.id}
    installed.run("snapshot", secret.id)
    secret.turn("and is archived again")
    assert installed.restored(f"{secret.id}@now") == secret.bytes


def test_nothing_goes_without_consent(machine):
    secret, other = two_sessions(machine)
    for answer in ("", "n\n", "\n"):
        assert "--yes" in machine.error("forget", secret.id, given=answer)
    assert "4 snapshots" in machine.out("forget", secret.id, "--dry-run", "--yes")
    for arguments in ([], [""], ["--project", ""]):
        machine.run("forget", *arguments, "--yes", status=2)
    assert listed(machine) == {secret.id, other.id}
    machine.run("forget", secret.id, given="y\n")
    assert listed(machine) == {other.id}


def test_by_project_and_by_age(machine):
    long_ago = datetime.now(UTC) - timedelta(days=100)
    elsewhere = machine.root / "project2"
    old, new, foreign = (
        machine.session(start=long_ago),
        machine.session(),
        machine.session(project=elsewhere, start=long_ago),
    )
    for session in (old, new, foreign):
        session.turn("hello")
    machine.run("snapshot", "--all")
    machine.run("pin", "swordfish")
    machine.run("forget", "--project", ".", "--older-than", "90d", "--yes")
    assert listed(machine) == {new.id, foreign.id}
    assert "swordfish" in machine.out("pin", "list")
    machine.run("forget", "--project", ".", "--yes")
    assert listed(machine) == {foreign.id}
    assert not faults.holders(machine.home, "swordfish")
    assert "No archived session matches" in machine.error("forget", "--older-than", "1y", "--yes")


def test_the_preview_names_copies_and_they_stay_whole(machine):
    secret, other = two_sessions(machine)
    fork, twin = machine.session(), machine.session()
    fork.raw(b"".join(secret.bytes.splitlines(keepends=True)[2:]))
    shutil.copy(secret.path, twin.path)
    machine.run("snapshot", fork.path, twin.path)
    copy = machine.json("restore", f"{secret.id}@1:pre", "--resume")["session"]
    preview = machine.out("forget", secret.id, "--yes")
    assert [name in preview for name in (fork.id, twin.id, copy, other.id)] == [
        True,
        True,
        True,
        False,
    ]
    assert machine.restored(f"{twin.id}@now") == secret.bytes


@pytest.mark.parametrize("what", ["ref", "missing ref", "commit", "frame"])
def test_it_stops_at_any_damage(machine, what):
    secret, other = two_sessions(machine)
    ref = next(machine.git_dir.glob(f"refs/heads/sessions/*/{other.id}"))
    tip = ref.read_text().strip()
    other.path.unlink()
    if what == "missing ref":
        ref.unlink()
    elif what == "ref":
        ref.write_text("garbage")
    else:
        faults.flip(
            faults.object_path(
                machine, tip if what == "commit" else faults.first_frame(machine, tip)
            )
        )
    objects = set(machine.git_dir.glob("objects/*/*"))
    assert "nothing was deleted" in machine.error("forget", secret.id, "--yes")
    assert set(machine.git_dir.glob("objects/*/*")) == objects


@pytest.mark.parametrize("packed", [False, True])
def test_a_killed_forget_is_all_or_nothing(tmp_path, packed):
    template = Machine(tmp_path / "template")
    secret, other = two_sessions(template)
    if packed:
        template.git("gc")
    step, outcomes = 0, []
    while not outcomes or step < 12 or outcomes[-1][0]:
        machine = Machine(tmp_path / str(step))
        shutil.copytree(template.home, machine.home)
        killed = faults.killed_at(machine, step, "forget", secret.id, "--yes")
        kept = secret.id in listed(machine)
        assert bool(faults.holders(machine.home, "swordfish")) == kept
        assert machine.restored(other.id) == other.bytes
        machine.run("verify")
        outcomes.append((killed, kept))
        step += 2 if step < 12 else 7
    assert {(True, True), (True, False), (False, False)} == set(outcomes)


def test_a_ref_of_the_users_own_is_named_rather_than_silently_keeping_the_bytes(machine):
    secret, other = two_sessions(machine)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for name, session in (("mine", secret), ("harmless", other)):
        machine.git(*identity, "tag", "-am", name, name, machine.json("log", session.id)[-1]["id"])
    error = machine.error("forget", secret.id, "--yes")
    assert "refs/tags/mine" in error and "harmless" not in error
    machine.git("update-ref", "-d", "refs/tags/mine")
    machine.run("forget", secret.id, "--yes")
    assert not faults.holders(machine.home, "swordfish")
    machine.git("fsck", "--strict")


def test_a_subagent_that_an_older_client_filed_apart_goes_too(machine):
    secret, other = two_sessions(machine)
    machine.session("agent-a1", sidechain=True).user("swordfish", sessionId=secret.id)
    machine.run("snapshot", "--all")
    assert "agent-a1" in machine.out("forget", secret.id, "--yes")
    assert listed(machine) == {other.id}
