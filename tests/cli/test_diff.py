import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from ccarchive.base.text import width
from ccarchive.transcript import given_back
from ccarchive.transcript.given_back import Given
from ccarchive.views.terminal import paint
from tests.support.machine import BIN
from tests.support.platforms import open_terminal

RULE = "Never write to the billing database."


def texts(messages):
    return [message["text"] for message in messages]


@pytest.fixture
def session(machine):
    """Two compactions. The first summary has the rule, and the second drops it."""
    made = machine.session()
    made.turn(RULE, "Understood.")
    made.tool("Read", {"file_path": "/work/ledger.py"}, "def total(): ...")
    made.compact(f'The user said: "{RULE}"')
    made.turn("Add a chart of monthly totals.", "Added the chart.")
    made.tool("Bash", {"command": "pytest -q"}, "Exit code 1\n1 failed", failed=True)
    made.compact("A chart of monthly totals was added.", "auto")
    machine.run("snapshot", made.path)
    return made


def test_json_contract(machine, session):
    diff = machine.json("diff")
    assert (diff["session"], diff["compaction"], diff["trigger"]) == (session.id, 2, "auto")
    assert diff["summary"].endswith("A chart of monthly totals was added.")
    assert [(m["line"], m["kind"]) for m in diff["removed"]] == [
        *((6, "summary"), (7, "user"), (8, "assistant"), (9, "tool_use"), (10, "tool_result"))
    ]
    records = [json.loads(line) for line in session.bytes.splitlines()]
    for message in diff["removed"]:
        record = records[message["line"] - 1]
        assert (message["uuid"], message["time"]) == (record["uuid"], record["timestamp"])
    assert "pytest -q" in diff["removed"][3]["text"]
    assert diff["kept"] == []
    [lost] = diff["lost"]
    wanted = {"line": 1, "time": records[0]["timestamp"], "text": RULE, "decision": True}
    assert lost.items() >= wanted.items()


def test_text_is_whole(machine):
    made = machine.session()
    made.tool("Write", {"file_path": "/a", "content": "line\n" * 20_000 + "END"})
    made.compact()
    assert machine.json("diff", made.path)["removed"][0]["text"].endswith("line\n" * 20_000 + "END")


def test_first_screen(machine, session):
    screen = machine.out("diff")
    assert screen.startswith("Compaction 2 of 2 · auto · ")
    assert "1k → 100 tokens · removed 5 messages · kept 0" in screen
    assert screen.index("Decisions the summary may have lost (1)") < screen.index(RULE)
    assert "1 command, 1 failed" in screen
    assert f"ccarchive restore {session.id[:8]}@2:pre --resume" in screen


def test_the_commands_it_suggests_work(machine, session):
    rows = [row for row in machine.out("diff").splitlines() if "  ccarchive " in row]
    assert len(rows) == 4
    for row in (row for row in rows if "--ask" not in row):
        assert machine.out(*row.partition("  ccarchive ")[2].split())


def test_never_claims_that_nothing_was_lost(machine, session):
    screen = machine.out("diff", "-n", 1)
    assert "No lost decision stands out in 1 thing you said. The check can miss one." in screen
    assert f"ccarchive diff {session.id[:8]} -n 1 --full" in screen


@pytest.mark.parametrize(
    "words", ["Never touch module{} or its many tests. ", "{}番の設定は変更しないで。"]
)
def test_fits_a_screen_however_much_is_lost(machine, words):
    made = machine.session()
    for number in range(30):
        made.turn(words.format(number + 100) * 9)
    made.compact("Nothing of note.")
    made.path.rename(machine.project / "s.jsonl")
    rows = machine.out("diff", "s.jsonl").splitlines()
    assert len(rows) <= 23
    assert max(map(width, rows)) <= 80
    assert any("(30) · the first " in row for row in rows)


def test_stat_and_full(machine, session):
    stat = machine.out("diff", "--stat")
    assert ["You", "1", "30", "0", "0"] in [row.split() for row in stat.splitlines()]
    assert RULE not in stat
    full = machine.out("diff", "--full")
    assert "- Added the chart." in full
    assert "+ A chart of monthly totals was added." in full
    assert "[exit 1] pytest -q" in full
    assert "went at compaction 2" in full


def test_working_facts(machine):
    made = machine.session()
    made.turn("See https://example.org/spec.")
    made.tool("Read", {"file_path": "/a.py"})
    made.tool("Edit", {"file_path": "/b.py"})
    made.tool("Edit", {"file_path": "/refused.py"}, "String not found", failed=True)
    made.tool("Bash", {"command": "make"}, "Exit code 2", failed=True)
    made.tool("ExitPlanMode", {}, details={"plan": "Split the parser."})
    todos = [
        {"content": "Write docs", "status": "pending"},
        {"content": "X", "status": "completed"},
    ]
    made.tool("TodoWrite", {"todos": todos})
    made.compact()
    facts = machine.json("diff", made.path)["facts"]
    assert {name: texts(listed) for name, listed in facts.items()} == {
        "read": ["/a.py"],
        "edited": ["/b.py"],
        "commands": ["make"],
        "urls": ["https://example.org/spec"],
        "plans": ["Split the parser."],
        "open_tasks": ["Write docs"],
    }
    assert facts["commands"][0]["exit_code"] == 2


def test_partial_compaction_keeps_messages_until_the_next(machine):
    made = machine.session()
    made.turn("first", "one")
    line = made.turn(RULE, "two")
    made.compact(keep=[line, line + 1], messagesSummarized=2)
    made.turn("third", "three")
    made.compact()
    first, second = (machine.json("diff", made.path, "-n", number) for number in (1, 2))
    assert (texts(first["removed"]), texts(first["kept"])) == (["first", "one"], [RULE, "two"])
    assert RULE not in texts(first["lost"])
    assert texts(second["removed"])[:2] == [RULE, "two"]
    assert (second["lost"][0]["text"], second["lost"][0]["compaction"]) == (RULE, 2)


def test_rewound_turns_were_not_compacted(machine):
    made = machine.session()
    made.turn("first", "one")
    fork = made.last
    made.turn(RULE, "two")
    made.last = fork
    made.turn("instead", "three")
    made.compact()
    diff = machine.json("diff", made.path)
    assert (texts(diff["removed"]), diff["rewound"]) == (["first", "one", "instead", "three"], 2)
    assert RULE not in texts(diff["lost"])


def test_cleared_tool_results_without_a_summary(machine):
    made = machine.session()
    made.turn("look")
    made.tool("Read", {"file_path": "/old"}, "old body")
    call = json.loads(made.bytes.splitlines()[-1])["message"]["content"][0]["tool_use_id"]
    made.tool("Read", {"file_path": "/new"}, "new body")
    made.record(
        type="system",
        subtype="microcompact_boundary",
        microcompactMetadata={"compactedToolIds": [call]},
    )
    diff = machine.json("diff", made.path)
    assert diff["compaction"] is None
    assert [(m["text"], m["cleared"]) for m in diff["removed"]] == [("old body", True)]
    assert "cleared 1 tool result" in machine.out("diff", made.path)


def fork_of(machine, parent):
    fork = machine.session()
    fork.raw(b"".join(parent.bytes.splitlines(keepends=True)[-2:]))
    fork.last = parent.last
    fork.turn("carry on")
    return fork


@pytest.mark.parametrize("archived", [False, True])
def test_a_fork_finds_its_history_in_the_parent(machine, session, archived):
    fork = fork_of(machine, session)
    if archived:
        machine.run("snapshot", fork.path)
        session.path.unlink()
    target = fork.id if archived else fork.path
    diff = machine.json("diff", target)
    assert (diff["session"], diff["lines_of"]) == (fork.id, session.id)
    assert "Added the chart." in texts(diff["removed"])
    assert texts(diff["lost"]) == [RULE]
    fork.compact("The user said to carry on.")
    if archived:
        machine.run("snapshot", fork.path)
    lost = machine.json("diff", target)["lost"][0]
    assert (lost["text"], lost["session"]) == (RULE, session.id)


def test_a_fork_without_its_parent_never_says_nothing_was_removed(machine):
    parent = machine.session()
    parent.turn(RULE)
    parent.compact()
    fork = fork_of(machine, parent)
    parent.path.unlink()
    assert machine.json("diff", fork.path)["history"] == "unavailable"
    for flags in ([], ["--stat"], ["--full"]):
        text = machine.out("diff", fork.path, *flags)
        assert "is unavailable" in text
        assert "removed 0" not in text and "Removed (0)" not in text
    fork.compact("The user said to carry on.")
    assert machine.json("diff", fork.path)["history"] == "partial"
    assert "earlier history is unavailable" in machine.out("diff", fork.path)


def test_earlier_compactions_diff_after_the_transcript_is_pruned(machine, session):
    before = [machine.json("diff", "-n", number) for number in (1, 2)]
    session.path.write_bytes(b"".join(session.bytes.splitlines(keepends=True)[-2:]))
    session.turn("Rename the chart.")
    session.compact("Rename the chart.")
    machine.run("snapshot", session.path)
    assert [machine.json("diff", "-n", number) for number in (1, 2)] == before
    third = machine.json("diff")
    assert (third["compaction"], third["removed"][1]["line"]) == (3, 13)
    assert (third["lost"][0]["text"], third["lost"][0]["compaction"]) == (RULE, 2)


def test_between_two_snapshots(machine, session):
    name = session.id
    assert machine.json("diff", f"{name}@2:pre", f"{name}@2:post") == machine.json("diff")
    both = machine.json("diff", f"{name}@1:pre", f"{name}@2:post")
    assert {RULE, "Added the chart."} <= set(texts(both["removed"]))
    assert "Compactions 1 to 2 of 2" in machine.out("diff", f"{name}@1:pre", f"{name}@2:post")
    assert "No compaction lies between" in machine.out("diff", f"{name}@1:post", f"{name}@2:pre")
    assert "earlier snapshot first" in machine.error("diff", f"{name}@2:post", f"{name}@1:pre")


def test_no_compaction(machine):
    made = machine.session()
    made.turn("hello")
    text = machine.out("diff", made.path)
    assert "no compaction yet" in text and "/compact" in text
    diff = machine.json("diff", made.path)
    assert (diff["compaction"], diff["removed"], diff["lost"]) == (None, [], [])


def test_a_summary_not_yet_written_loses_nothing(machine):
    made = machine.session()
    made.turn(RULE)
    made.boundary()
    assert machine.json("diff", made.path)["lost"] == []
    screen = machine.out("diff", made.path)
    assert "has not been written" in screen
    assert "No lost decision" not in screen


def test_subagent(machine):
    made = machine.session()
    made.turn("delegate")
    agent = made.subagent("a1b2")
    agent.turn("Never leave the src folder.", "Searched.")
    agent.compact("A search was made.")
    machine.run("snapshot", made.path)
    diff = machine.json("diff", f"{made.id}/a1")
    assert (diff["agent"], texts(diff["removed"])[1]) == ("a1b2", "Searched.")
    assert diff["lost"] == []  # a briefing is the model's words
    assert "no compaction yet" in machine.out("diff", made.id)


def test_the_cache_changes_nothing(machine, session):
    fresh = machine.json("diff")
    assert machine.json("diff") == fresh
    with closing(sqlite3.connect(machine.home / "cache" / "index.sqlite")) as database, database:
        cut = "UPDATE rows SET value = substr(value, 1, 120) WHERE kind = 'digest'"
        assert database.execute(cut).rowcount
    assert machine.json("diff") == fresh


def test_errors_name_the_next_step(machine, session):
    assert "compactions 1 to 2" in machine.error("diff", "-n", 3)
    assert "ccarchive log" in machine.error("diff", "nonesuch")
    assert "There is no file" in machine.error("diff", "gone.jsonl")
    (machine.project / "notes.txt").write_text("plain text\n")
    assert "no Claude Code messages" in machine.error("diff", "notes.txt")
    assert "together" in machine.run("diff", "--stat", "--full", status=2).stderr


def test_restore_decisions(machine, session):
    markdown = machine.out("restore", "--decisions")
    assert markdown.startswith("## Decisions")
    assert f"(line 1)\n  > {RULE}\n" in markdown
    none = machine.run("restore", f"{session.id}@1:pre", "--decisions")
    assert (none.stdout, "No lost decision stands out" in none.stderr) == ("", True)


def test_output_for_a_model_is_bounded(machine):
    made = machine.session()
    made.turn("go", "word " * 9000)
    made.compact()
    text = machine.out("diff", made.path, "--full", env={"CLAUDE_CODE_SESSION_ID": made.id})
    assert len(text) < 12_500
    assert "ccarchive search" in text.splitlines()[-1]


def on_a_terminal(machine, *arguments, **env):
    ours, theirs = open_terminal()
    line = [BIN / "ccarchive", *arguments]
    subprocess.run(line, stdout=theirs, cwd=machine.project, env=machine.env | env, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(65536)


def test_colour_only_on_a_terminal(machine, session):
    assert "\x1b" not in machine.out("diff")
    assert paint(RULE, "mark").encode() in on_a_terminal(machine, "diff")
    plain = on_a_terminal(machine, "diff", NO_COLOR="1")
    assert RULE.encode() in plain and b"\x1b" not in plain


@pytest.mark.parametrize(
    "arguments", ["diff", "diff --full", "diff --json", "show", "show --markdown", "log"]
)
def test_closed_pipe(machine, session, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [BIN / "ccarchive", *arguments.split()],
        stdout=writer,
        stderr=subprocess.PIPE,
        cwd=machine.project,
        env=machine.env,
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_rule_that_cannot_be_checked_is_offered_for_pasting_too(machine):
    session = machine.session()
    session.turn("ログは絶対に削除しないでください。")
    session.compact("The user asked for some care with the files, and the work is done.")
    machine.run("snapshot", session.path)
    pasted = machine.out("restore", "--decisions")
    assert "may lack them" in pasted and "ログは絶対に削除しないでください。" in pasted


def test_marks_what_was_given_back(machine):
    made = machine.session()
    made.turn(RULE)
    made.turn("Always sort the ledger by date.")
    made.compact()
    context = f"History:\n{given_back.block([Given(RULE, line=1)])}\n"
    attachment = {"type": "hook_additional_context", "content": [context]}
    made.record(type="attachment", attachment=attachment)
    diff = machine.json("diff", made.path)
    assert {item["line"]: item["given_back"] for item in diff["lost"]} == {1: True, 3: False}
    assert all(0.5 < item["score"] <= 1 for item in diff["lost"])
    [marked] = [row for row in machine.out("diff", made.path).splitlines() if row.startswith("↩")]
    assert RULE in marked


def test_shows_the_clause_that_matters_and_claude_s_findings(machine):
    cause = "The root cause is that the importer rounds each invoice row before adding them up."
    made = machine.session()
    made.turn(" ".join(f"Page {n} loaded slowly." for n in range(40)) + f" {RULE}", cause)
    made.compact()
    screen = " ".join(machine.out("diff", made.path).split())
    assert f"…{RULE}" in screen and cause in screen and "Page 3" not in screen
    [finding] = machine.json("diff", made.path)["findings"]
    assert (finding["line"], finding["text"]) == (2, cause)


def test_says_where_the_token_counts_disagree(machine):
    made = machine.session()
    made.turn("first", tokens=90_000)
    line = made.turn("second", tokens=40_000) + 1
    made.compact()
    screen = " ".join(machine.out("diff", made.path).split())
    assert f"The context shrank by about 50k tokens at line {line}" in screen
    check = machine.json("diff", made.path)["token_check"]
    assert (check["verdict"], check["disagreements"][0]["line"]) == ("disagrees", line)


def test_edited_files_lead_to_their_versions(machine):
    made = machine.session()
    path = str(machine.project / "chart.py")
    given = {"file_path": path, "content": "x = 1\n"}
    made.tool("Write", given, details={"type": "create", "filePath": path, "content": "x = 1\n"})
    made.compact()
    machine.run("snapshot", made.path)
    [row] = [row for row in machine.out("diff", made.id).splitlines() if "ccarchive files" in row]
    assert "chart.py" in machine.out(*row.partition("  ccarchive ")[2].split())


def test_ask_without_claude_code(machine, session):
    error = machine.error("diff", "--ask", env={"PATH": str(machine.project)})
    assert "no `claude` on the PATH" in error and "Sending" not in error
