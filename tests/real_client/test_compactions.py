import json
import shutil

from tests.real_client.api import markers, reply, tool
from tests.real_client.lab import commands

TOO_LONG = reply(error="prompt is too long: 210000 tokens > 200000 maximum")


def pairs(lab, name):
    return [(s["event"], s["compaction"]) for s in lab.json("log", name) if s["compaction"]]


def boundaries(content):
    """The offset and trigger of each compaction."""
    offset = 0
    for line in content.splitlines(keepends=True):
        if (record := json.loads(line)).get("subtype") == "compact_boundary":
            yield offset, record["compactMetadata"]["trigger"]
        offset += len(line)


def no_longer_sent(requests, kind="main"):
    """For each compaction, what the model had seen or said, and was not sent afterwards."""
    seen, compacted = set(), False
    for request in requests:
        if request.kind == "compact":
            seen, compacted = seen | request.markers, True
        elif request.kind == kind:
            if compacted:
                yield seen - request.markers
            seen, compacted = request.markers | markers(request.answer.blocks), False


def removed_by_diff(lab, name, number):
    diff = lab.json("diff", name, "-n", number)
    return markers(diff["removed"]) - markers(diff["kept"]), markers(diff["kept"])


def test_every_kind_of_compaction_outlives_the_transcript(each_lab):
    lab = each_lab
    lab.run("config", "set", "recall", "pins")  # or what was removed would be sent again
    lab.start()
    lab.work(1)
    lab.say("/compact keep the rules")
    lab.say("MK_after1")
    lab.work(2)
    lab.say("MK_user2c", reply("MK_reply2e", tokens=lab.full))
    lab.say("MK_after2")
    lab.work(3)
    lab.say("MK_user3c", reply("MK_reply3e", *commands("3p"), tokens=lab.full), reply("MK_reply3z"))
    lab.stop()
    lab.start(f"claude --resume {lab.session_id}")
    lab.work(4)
    lab.say("MK_after4", TOO_LONG, reply("MK_reply4z"))
    lab.stop()
    session, live = lab.session_id, lab.transcript.read_bytes()
    shutil.rmtree(lab.config / "projects")

    found = list(boundaries(live))
    assert [trigger for _, trigger in found] == ["manual", "auto", "auto", "auto"]
    halves = ("pre-compact", "post-compact")
    assert pairs(lab, session) == [(half, n) for n in (1, 2, 3, 4) for half in halves]
    truths = no_longer_sent(lab.api.requests)
    for number, ((offset, _), gone) in enumerate(zip(found, truths, strict=True), 1):
        assert lab.restored(f"{session}@{number}:pre") == live[:offset]
        after = lab.restored(f"{session}@{number}:post")
        assert live.startswith(after)
        assert b'"isCompactSummary":true' in after[offset:]
        assert f"MK_user{number}a" in gone
        # The client attaches recent files again; the diff lists the calls that carried them.
        again = {f"MK_{kind}{n}" for kind in ("body", "new") for n in (1, 2, 3, 4)}
        assert removed_by_diff(lab, session, number)[0] - again == gone - again
    assert lab.restored(lab.json("log", session)[-1]["id"]) == live
    lab.git("fsck", "--strict")

    lab.start(lab.json("restore", f"{session}@1:pre", "--resume")["command"])
    lab.say("MK_again")
    assert {"MK_user1a", "MK_out1x", "MK_user1b", "MK_again"} <= lab.api.last.markers
    assert "MK_summary1" not in lab.api.last.markers


def test_a_subagents_compaction_is_archived_as_its_own(each_lab):
    lab = each_lab
    lab.api.script["sub"] += [
        reply("MK_sub_a", *commands("s1")),
        reply("MK_sub_b", *commands("s2")),
        reply("MK_sub_c", *commands("s3"), tokens=lab.full),
        reply("MK_sub_done"),
    ]
    lab.api.script["compact"].append(reply("<summary>subagent-turn MK_summary</summary>"))
    lab.run("pin", "MK_pinned")
    lab.start()
    task = tool(
        "Agent", description="Look", prompt="subagent-turn MK_brief", run_in_background=False
    )
    lab.say("MK_user", reply(task), reply("MK_done"))
    lab.stop()
    (path,) = lab.transcript.with_suffix("").glob("subagents/*.jsonl")
    live, name = path.read_bytes(), f"{lab.session_id}/{path.stem.removeprefix('agent-')}"
    shutil.rmtree(lab.config / "projects")

    ((offset, _),) = boundaries(live)
    assert lab.restored(f"{name}@1:pre") == live[:offset]
    (gone,) = no_longer_sent(lab.api.requests, "sub")
    assert "MK_outs1x" in gone
    assert removed_by_diff(lab, name, 1)[0] == gone
    assert not any("MK_pinned" in request.markers for request in lab.api.requests)


def test_the_pair_is_whole_when_the_client_exits_straight_after_compacting(each_lab):
    lab = each_lab
    lab.start()
    lab.work(1)
    lab.stop()
    assert lab.claude("-p", "--resume", lab.session_id, "/compact").returncode == 0
    lab.settle()
    live = lab.transcript.read_bytes()
    shutil.rmtree(lab.config / "projects")
    assert pairs(lab, lab.session_id) == [("pre-compact", 1), ("post-compact", 1)]
    assert lab.restored(lab.json("log", lab.session_id)[-1]["id"]) == live
    assert "MK_summary1" in lab.json("diff")["summary"]
