import re
import shlex
import shutil
import subprocess

import pytest

from tests.real_client.api import reply, tool
from tests.real_client.lab import FULL, NEARLY_FULL

LOST = {"MK_user1a", "MK_out1x", "MK_user1b"}


def compact_at(lab, tokens):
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


def test_a_full_context_resumes_from_the_offered_line_or_whole_by_force(lab):
    compact_at(lab, FULL)
    refusal = lab.error("restore", "--resume")
    assert "too full" in refusal
    earlier, whole = map(shlex.split, re.findall(r"^  ccarchive (.+)", refusal, re.M))
    sent = go_on(lab, lab.out(*earlier))
    assert sent >= LOST | {"MK_reply1d"}
    assert "MK_filling" not in sent
    assert go_on(lab, lab.out(*whole)) >= LOST | {"MK_filled"}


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


def test_a_large_tool_result_is_readable_from_the_copy(lab):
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
