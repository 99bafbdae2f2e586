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
    machine.run("snapshot", secret.path, other.path)
    return secret, other


@pytest.mark.parametrize("packed", [False, True])
def test_the_bytes_really_go(installed, packed):
    secret, other = two_sessions(installed)
    installed.run("pin", "swordfish again", "--session", secret.id)
    for command in (["diff"], ["search", "password"], ["restore"], ["handoff"]):
        installed.run(*command, env={"CLAUDE_CODE_SESSION_ID": secret.id})
    if packed:
        installed.git("gc")
    assert len(faults.holders(installed.home, "swordfish")) > 3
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


def damage(machine, session, what):
    """Returns a function that undoes it."""
    ref = next(machine.git_dir.glob(f"refs/heads/sessions/*/{session.id}"))
    tip = ref.read_text().strip()
    session.path.unlink()
    path = {
        "commit": faults.object_path(machine, tip),
        "frame": faults.object_path(machine, faults.first_frame(machine, tip)),
    }.get(what, ref)
    sound = path.read_bytes()
    faults.overwrite(path, b"garbage")
    if what == "missing ref":
        ref.unlink()
    return lambda: path.write_bytes(sound)


@pytest.mark.parametrize("what", ["ref", "missing ref", "commit", "frame"])
def test_damage_in_another_session_neither_stops_it_nor_grows(machine, what):
    secret, other = two_sessions(machine)
    whole = other.bytes
    undo = damage(machine, other, what)
    machine.run("forget", secret.id, "--yes")
    assert not faults.holders(machine.home, "swordfish")
    undo()
    assert machine.restored(other.id) == whole


@pytest.mark.parametrize("what", ["ref", "commit"])
def test_a_session_whose_snapshots_cannot_be_listed_goes_only_when_that_is_allowed(machine, what):
    secret, other = two_sessions(machine)
    damage(machine, secret, what)
    assert "--damaged" in machine.error("forget", secret.id, "--yes")
    assert faults.holders(machine.home, "swordfish")
    machine.run("forget", secret.id, "--yes", "--damaged")
    assert not faults.holders(machine.home, "swordfish")
    assert listed(machine) == {other.id}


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


def in_repository(machine, name):
    (machine.root / name / ".git").mkdir(parents=True)
    session = machine.session(project=machine.root / name)
    session.turn("hello")
    machine.run("snapshot", session.path)
    return session


def test_a_projects_name_never_means_the_current_project(machine):
    here, other = in_repository(machine, "shop"), in_repository(machine, "blog")
    for name in ("blgo", "blog/gone"):
        assert "No archived" in machine.error("forget", "--project", name, "--yes", cwd=here.cwd)
    preview = machine.out("forget", "--project", "blog", "--yes", cwd=here.cwd)
    assert f"Project: {other.cwd}\n" in preview
    assert listed(machine) == {here.id}


def test_a_folder_means_the_repositories_below_it_as_in_exclude(machine):
    for name in ("work/shop", "work/blog"):
        in_repository(machine, name)
    outside = in_repository(machine, "workshop")
    machine.run("config", "add", "exclude", "work", cwd=machine.root)
    machine.run("forget", "--project", "work", "--yes", cwd=machine.root)
    assert listed(machine) == {outside.id}


def test_a_time_that_could_mean_two_things_is_refused(machine):
    old = machine.session(start=datetime(2020, 1, 1, tzinfo=UTC))
    old.turn("hello")
    machine.run("snapshot", old.path)
    for typed in ("6M", "6m", "14:05", "2pm"):
        assert "ambiguous" in machine.error("forget", "--older-than", typed, "--yes")
    assert "still to come" in machine.error("forget", "--older-than", "2999-01-01", "--yes")
    assert listed(machine) == {old.id}
    preview = machine.out("forget", "--older-than", "2021-06-01", "--dry-run")
    assert "Last active before: 2021-06-01 00:00" in preview


def test_a_session_forgotten_for_its_age_is_archived_again_once_it_goes_on(machine):
    session = machine.session(start=datetime.now(UTC) - timedelta(days=100))
    session.turn("hello")
    machine.run("snapshot", "--all")
    machine.run("forget", "--older-than", "90d", "--yes")
    session.raw(b'{"type":"custom-title","customTitle":"only renamed"}\n')
    machine.run("snapshot", "--all")
    assert listed(machine) == set()
    session.time = datetime.now(UTC)
    session.turn("a long prompt " * 10_000, answer="a long answer " * 10_000)
    machine.run("snapshot", "--all")
    assert machine.restored(session.id) == session.bytes


@pytest.mark.parametrize("archived", [True, False])
def test_the_preview_names_forks_by_the_agent_sdk_and_their_forks(machine, archived):
    parent, child, grandchild, other = (machine.session() for _ in range(4))
    for session in (parent, other):
        session.turn("the kiwi contract")
    for fork, original in ((child, parent), (grandchild, child)):
        origin = {"sessionId": original.id, "messageUuid": original.uuids[1]}
        fork.user("the kiwi contract", forkedFrom=origin)
    machine.run("snapshot", "--all" if archived else parent.path)
    preview = machine.out("forget", parent.id, "--dry-run")
    assert child.id in preview and grandchild.id in preview and other.id not in preview


def test_the_users_own_folders_in_the_home_are_left_alone(machine):
    names = ("sync", "sync/quarantine", "sync/seen", "cache", "restored")
    own = [machine.home / name / "mine.txt" for name in names]
    for path in own:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    secret, _ = two_sessions(machine)
    (remote := machine.root / "remote").mkdir()
    machine.error("sync", machine.root / "absent")
    for command in (["sync", remote], ["forget", secret.id, "--yes"], ["sync"]):
        machine.run(*command)
    assert [path.read_text() for path in own] == ["mine"] * len(own)
