import json
import os
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from ccarchive.claude.folders import slug
from tests.support.machine import BIN


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Write the parser")
    return made


def resumed(machine, *arguments, **options):
    """The command, the copy without its last line, and that line."""
    made = machine.json("restore", *arguments, "--resume", **options)
    *body, title = Path(made["path"]).read_bytes().splitlines(keepends=True)
    assert f"claude --resume {made['session']}" in made["command"]
    return made["command"], b"".join(body), json.loads(title)


def test_the_copy_is_a_new_titled_session_and_the_original_is_untouched(installed, session):
    before = session.compact()
    live = session.bytes
    command, body, title = resumed(installed)
    assert (body, session.bytes) == (before, live)
    assert title["customTitle"].startswith("Copy 1: Write the parser (restored from")
    assert title["sessionId"] != session.id
    assert "DISABLE_AUTO_COMPACT" not in command


@pytest.mark.parametrize("tokens", [170_000, 60_000, 900_000])
def test_automatic_compaction_is_off_where_it_would_strike_at_once(installed, session, tokens):
    session.turn("More", tokens=tokens)
    session.compact(trigger="auto", preTokens=tokens)
    assert "DISABLE_AUTO_COMPACT=1 claude" in resumed(installed)[0]


def test_a_full_context_offers_the_latest_turn_with_room(installed, session):
    session.turn("More", tokens=120_000)
    roomy = session.bytes
    session.turn("Too much", tokens=190_000)
    before = session.compact(trigger="auto", preTokens=190_000)
    assert "--resume --line 4\n" in installed.error("restore", "--resume")
    assert list(session.path.parent.iterdir()) == [session.path]
    assert resumed(installed, session.id, "--line", 4)[1] == roomy
    command, body, _ = resumed(installed, session.id, "--force")
    assert body == before
    assert command.endswith("--model 'claude-sonnet-4-5[1m]'")


def test_on_a_terminal_the_offer_is_a_question(installed, session):
    session.turn("Too much", tokens=190_000)
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as typed, open(terminal, "rb") as stdin:
        typed.write(b"y\n")
        line = [BIN / "ccarchive", "restore", session.id, "--resume"]
        result = subprocess.run(
            line, stdin=stdin, env=installed.env, capture_output=True, text=True
        )
    assert "Go on from line 2" in result.stderr
    copy = session.path.with_stem(result.stdout.split()[-1]).read_text()
    assert "Write the parser" in copy
    assert "Too much" not in copy


def test_a_time_cuts_after_the_last_message_by_then(installed, session):
    early, moment = session.bytes, session.time
    session.time += timedelta(minutes=30)
    session.turn("Later")
    assert resumed(installed, "--at", (moment + timedelta(minutes=5)).isoformat())[1] == early


def test_a_cut_outside_the_session_is_explained(installed, session):
    assert "lines 1 to 2" in installed.error("restore", "--resume", "--line", 9)
    assert "nothing by that time" in installed.error("restore", "--resume", "--at", "2020-01-01")


def test_a_branch_that_was_rewound_is_not_resumed(installed, session):
    wanted = session.bytes
    session.turn("A wrong turn")
    session.last = session.uuids[2]
    session.compact()
    assert resumed(installed)[1] == wanted


def test_the_copy_keeps_the_sessions_pins(installed, session):
    installed.run("pin", "--session", session.id, "Use tabs")
    copy = resumed(installed)[2]["sessionId"]
    pins = installed.json("pin", "list", env={"CLAUDE_CODE_SESSION_ID": copy})
    assert [pin["text"] for pin in pins] == ["Use tabs"]


def test_a_project_that_is_gone_resumes_in_the_current_folder(installed, session):
    installed.run("snapshot", session.path)
    moved = Path(shutil.move(installed.project, installed.root / "moved here"))
    made = installed.json("restore", session.id, "--resume", cwd=moved)
    assert Path(made["path"]).parent.name == slug(str(moved))
    assert made["command"].startswith(f"cd '{moved}' && ")


def test_a_subagent_cannot_be_resumed(installed, session):
    session.subagent("a1").turn("Look around")
    assert "Leave out /AGENT" in installed.error("restore", f"{session.id}/a1", "--resume")


def on_a_large_model(session, tokens):
    session.turn("More", tokens=tokens)
    session.path.write_bytes(session.bytes.replace(b"claude-sonnet-4-5", b"claude-opus-5-6"))
    session.compact(preTokens=tokens)


@pytest.mark.parametrize("tokens", [160_000, 190_000, 300_000])
def test_a_context_that_fits_a_large_model_resumes_as_it_is(installed, session, tokens):
    on_a_large_model(session, tokens)
    for force in ([], ["--force"]):
        made = installed.json("restore", "--resume", *force)
        assert made["command"].endswith(f" && claude --resume {made['session']}")


def test_force_leaves_a_large_model_alone(installed, session):
    on_a_large_model(session, 990_000)
    assert "990k of 1000k" in installed.error("restore", "--resume")
    assert "--model" not in resumed(installed, "--force")[0]


def test_copies_can_be_told_apart_in_a_narrow_log(installed, session):
    session.path.unlink()
    session.turn("Write the parser for the invoices that the billing service sends every night")
    first = resumed(installed, session.id)[2]["sessionId"]
    resumed(installed, session.id)
    resumed(installed, first)
    listing = installed.out("log", env={"COLUMNS": "80"})
    for number in ("1", "2", "1.1"):
        assert listing.count(f"Copy {number}: Write") == 1


def test_only_the_links_that_hide_a_turn_are_mended(installed, session):
    prompt = session.user("Run the tests")
    session.tool("Bash", {})
    answer = session.reply("They pass.")
    session.record(type="system", subtype="api_error", parentUuid=session.uuids[prompt])
    session.turn("Good")
    before = session.compact()
    rows = before.splitlines(keepends=True)
    right, wrong = (session.uuids[line].encode() for line in (answer, prompt))
    rows[answer] = rows[answer].replace(wrong, right)
    assert resumed(installed)[1] == b"".join(rows) != before
    assert installed.restored(session.id) == before


def filed_in(machine, session, config):
    path = config / "projects" / session.path.parent.name / session.path.name
    path.parent.mkdir(parents=True)
    machine.run("snapshot", shutil.move(session.path, path))


def test_the_copy_goes_on_under_the_sessions_own_account(installed, session):
    work = installed.root / "work account"
    filed_in(installed, session, work)
    (work / ".claude.json").write_text("{}")
    made = installed.json("restore", session.id, "--resume")
    assert Path(made["path"]).is_relative_to(work)
    assert f"CLAUDE_CONFIG_DIR='{work}' claude" in made["command"]
    asked = installed.json("restore", session.id, "--resume", "--config-dir", installed.config)
    assert Path(asked["path"]).is_relative_to(installed.config)
    assert "CLAUDE_CONFIG_DIR" not in asked["command"]


def test_the_default_account_is_reached_by_unsetting_the_variable(installed, session):
    filed_in(installed, session, installed.root / "home" / ".claude")
    assert "env -u CLAUDE_CONFIG_DIR claude" in resumed(installed, session.id)[0]


def test_a_backup_is_no_account_but_is_named(installed, session):
    filed_in(installed, session, installed.root / "backup")
    result = installed.run("restore", session.id, "--resume", "--json")
    assert Path(json.loads(result.stdout)["path"]).is_relative_to(installed.config)
    assert str(installed.root / "backup") in result.stderr


def test_the_copy_has_its_own_images(installed, session):
    image = installed.config / "image-cache" / session.id / "1.png"
    image.parent.mkdir(parents=True)
    image.write_bytes(b"picture")
    session.user(f"[Image: source: {image}]", isMeta=True)
    _, body, title = resumed(installed)
    own = Path(str(image).replace(session.id, title["sessionId"]))
    assert own.read_bytes() == b"picture"
    assert str(own).encode() in body
