import re
import shlex
import shutil
import subprocess

import pytest

from tests.real_client.api import markers, reply, tool
from tests.real_client.lab import FULL, NEARLY_FULL

LOST = {"MK_user1a", "MK_out1x", "MK_user1b"}


def compact_at(lab, tokens):
    lab.run("config", "set", "recall", "pins")  # so that only a resume brings lost words back
    lab.start()
    lab.work(1)
    lab.say("MK_filling", reply("MK_filled", tokens=tokens))
    lab.say("MK_after")
    lab.stop()
    assert not LOST & lab.api.last.markers
    shutil.rmtree(lab.config / "projects")


def go_on(lab, command):
    """What the model is sent when the printed command is run, with no compaction on the way."""
    lab.api.requests.clear()
    lab.start(command.strip())
    assert not lab.say("MK_again")["is_error"]
    lab.stop()
    assert not lab.api.of_kind("compact")
    return lab.api.last.markers


def test_a_nearly_full_context_resumes_without_compacting_again(lab):
    compact_at(lab, NEARLY_FULL)
    assert go_on(lab, lab.out("restore", "--resume")) >= LOST | {"MK_filled", "MK_again"}


def test_the_default_model_resumes_where_it_compacted_and_stays_the_model(default_lab):
    lab = default_lab
    compact_at(lab, lab.full)
    model = lab.api.last.body["model"]
    assert go_on(lab, lab.out("restore", "--resume")) >= LOST | {"MK_filled"}
    assert lab.api.last.body["model"] == model


def test_what_would_fill_a_small_model_resumes_plainly_on_the_default_one(default_lab):
    lab = default_lab
    lab.start()
    lab.work(1)
    lab.say("MK_filling", reply("MK_filled", tokens=FULL))
    lab.say("/compact")
    lab.stop()
    made = lab.json("restore", "--resume")
    assert made["command"].endswith(f" && claude --resume {made['session']}")
    assert go_on(lab, made["command"]) >= LOST | {"MK_filled"}


@pytest.mark.parametrize("fault", ["api_error", "progress", "dangling"])
def test_turns_that_claude_code_would_drop_come_back_in_the_copy(default_lab, fault):
    lab = default_lab
    session = lab.session()
    prompt = session.user("MK_user")
    session.tool("Bash", {"command": "ls"}, "MK_output")
    session.reply("MK_answer")
    if fault == "api_error":
        session.record(parentUuid=session.uuids[prompt], type="system", subtype="api_error")
    elif fault == "progress":
        session.record(parentUuid=session.uuids[prompt], type="progress")
    else:
        session.last = "11111111-2222-4333-8444-555555555555"
    session.turn("MK_next")
    command = lab.out("restore", session.id, "--resume")
    assert "MK_answer" not in go_on(lab, f"claude --resume {session.id}")
    assert go_on(lab, command) >= {"MK_user", "MK_output", "MK_answer", "MK_next"}


def test_a_file_that_claude_code_cut_resumes_whole(each_lab):
    lab = each_lab
    lab.env["CLAUDE_CODE_TRANSCRIPT_LOCAL_GC"] = "1"
    lab.start()
    lab.work(1)
    for _ in range(7):
        lab.say("MK_long", reply("x" * 900_000))
    lab.work(2)
    lab.say("/compact")
    lab.say("MK_after")
    lab.stop()
    assert b"MK_out1x" not in lab.transcript.read_bytes()
    assert go_on(lab, lab.out("restore", "--resume")) >= LOST | {"MK_user2a"}


def rewind_to(terminal, steps_back):
    """Opens /rewind, picks a prompt, and takes the first choice: the code too, if any changed."""
    terminal.enter("/rewind")
    terminal.wait_for("enter to continue")
    for _ in range(steps_back):
        terminal.press("Up")
    terminal.press("Enter")
    terminal.wait_for("Never mind")
    terminal.press("Enter")
    terminal.until(lambda: "Never mind" not in terminal.words)


def test_rewind_restores_code_after_the_cleanup(each_lab):
    lab, script = each_lab, each_lab.project / "run.sh"
    script.write_text("echo before\n")
    script.chmod(0o755)
    terminal = lab.open_terminal()
    read = tool("Read", file_path=str(script))
    edit = tool("Edit", file_path=str(script), old_string="before", new_string="after")
    terminal.say("MK_change", reply(read), reply(edit), reply("MK_changed"))
    terminal.close()
    lab.terminal = None
    lab.run("snapshot", "--all")
    lab.settle()
    for folder in ("projects", "file-history"):
        shutil.rmtree(lab.config / folder)
    assert script.read_text() == "echo after\n"

    copy, launcher = lab.json("restore", "--resume")["session"], lab.bin / "claude"
    launcher.write_text(launcher.read_text().replace('"$@"', f"--resume {copy}"))
    terminal = lab.open_terminal()
    rewind_to(terminal, 1)
    terminal.until(lambda: script.read_text() == "echo before\n")
    terminal.until(lambda: script.stat().st_mode & 0o777 == 0o755)


def test_a_rewind_to_the_first_prompt_stays_rewound(default_lab):
    lab = default_lab
    terminal = lab.open_terminal()
    terminal.say("MK_withdrawn", reply("MK_regretted"))
    rewind_to(terminal, 1)
    terminal.press("C-u")
    terminal.say("MK_instead", reply("MK_accepted"))
    terminal.say("MK_more", reply("MK_fine"))
    assert "MK_withdrawn" not in lab.api.last.markers
    terminal.enter("/compact")
    terminal.wait_for("Compacted")
    terminal.say("MK_after", reply("MK_end"))
    terminal.close()
    lab.terminal = None
    assert not markers(lab.json("diff")["removed"]) & {"MK_withdrawn", "MK_regretted"}
    sent = go_on(lab, lab.out("restore", "--resume"))
    assert {"MK_instead", "MK_accepted"} <= sent
    assert not sent & {"MK_withdrawn", "MK_regretted"}


def test_a_full_context_resumes_from_the_offered_line_or_whole_by_force(lab):
    compact_at(lab, FULL)
    refusal = lab.error("restore", "--resume")
    assert "too full" in refusal
    earlier, whole = map(shlex.split, re.findall(r"^  ccarchive (.+)", refusal, re.M))
    sent = go_on(lab, lab.out(*earlier))
    assert sent >= LOST | {"MK_reply1d"}
    assert "MK_filling" not in sent
    model = lab.api.last.body["model"]
    assert go_on(lab, lab.out(*whole)) >= LOST | {"MK_filled"}
    assert lab.api.last.body["model"] == model


@pytest.mark.parametrize(
    "project", ["日本語 café's 🎉", "/".join(["長い long path" * 6] * 4)], ids=["non-ascii", "long"]
)
def test_the_copy_is_filed_where_the_client_looks(new_lab, project):
    lab = new_lab(project)
    lab.run("install")
    lab.start()
    lab.work(1)
    lab.say("/compact")
    lab.stop()
    folder = lab.transcript.parent
    shutil.rmtree(folder)
    assert go_on(lab, lab.out("restore", "--resume")) >= LOST
    assert lab.transcript.parent == folder


def test_a_large_tool_result_is_readable_from_the_copy(each_lab):
    lab = each_lab
    lab.start()
    lab.say("MK_user", reply(tool("Bash", command="seq 100000")), reply("MK_done"))
    lab.stop()
    shutil.rmtree(lab.config / "projects")
    go_on(lab, lab.out("restore", "--resume"))
    (path,) = lab.transcript.with_suffix("").glob("tool-results/*")
    assert str(path) in lab.api.last.text
    assert path.read_text().split()[-1] == "100000"


def test_a_session_goes_on_where_the_project_lies_under_another_path(lab, new_lab, tmp_path):
    remote = tmp_path / "remote.git"
    subprocess.run(["git", "init", "-q", "--bare", remote], env=lab.env, check=True)
    compact_at(lab, NEARLY_FULL)
    lab.run("sync", remote)
    shutil.rmtree(lab.project)
    other = new_lab("elsewhere/checkout")
    other.run("install")
    other.run("sync", remote, "--key", lab.home / "sync.key")
    assert go_on(other, other.out("restore", lab.session_id, "--resume")) >= LOST
    assert other.transcript.parent.name.endswith("elsewhere-checkout")
    assert other.session_id in other.out("log", "--json")
