import hashlib

import pytest


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Write a parser for the invoices")
    return made


def built(machine):
    return machine.json("handoff", "-o", "-")


def texts(items):
    return [item["text"] for item in items]


def test_it_cites_lines_across_compactions_and_passes_its_own_check(installed, session):
    source = installed.project / "parser.py"
    source.write_bytes(b"pass\n")
    rule = session.turn("Never touch the billing database.")
    edit = session.tool("Write", {"file_path": str(source), "content": "pass\n"})
    session.tool("Write", {"file_path": str(installed.config / "settings.json"), "content": ""})
    session.compact()
    test = session.tool("Bash", {"command": "pytest -q"}, "Exit code 1\n2 failed", failed=True)
    todos = [{"content": "Lex", "status": "completed"}, {"content": "Print", "status": "pending"}]
    task = session.tool("TodoWrite", {"todos": todos})
    installed.run("pin", "Use tabs")

    record = built(installed)
    assert record["goal"] == {"text": "Write a parser for the invoices", "line": 1}
    assert {"text": "Never touch the billing database.", "line": rule} in record["decisions"]
    assert record["pins"] == ["Use tabs"]
    assert record["openTasks"] == [record["nextAction"]] == [{"text": "Print", "line": task}]
    sha256 = hashlib.sha256(b"pass\n").hexdigest()
    assert record["files"] == [{"path": "parser.py", "sha256": sha256, "line": edit}]
    (evidence,) = record["testEvidence"]
    assert (evidence["command"], evidence["exitCode"], evidence["line"]) == ("pytest -q", 1, test)
    installed.run("handoff", "-o", "handoff.json")
    assert installed.json("handoff", "--check", "handoff.json")["verdict"] == "valid"


def test_what_is_unknown_stays_empty(installed, session):
    record = built(installed)
    lists = ("pendingDecisions", "openTasks", "files", "testEvidence")
    assert not any(record[name] for name in (*lists, "nextAction", "approvedPlan"))


def test_only_tests_that_ran_to_their_end_are_evidence(installed, session):
    session.turn("Did you test it?", "I ran pytest and everything passes.")
    session.tool("Bash", {"command": "pytest a"}, "The user doesn't want to proceed", failed=True)
    session.tool("Bash", {"command": "pytest b", "run_in_background": True})
    session.tool("Bash", {"command": "pytest c"}, details={"interrupted": True})
    session.tool("Bash", {"command": "echo pytest"})
    assert built(installed)["testEvidence"] == []


def test_a_question_is_pending_until_it_is_answered(installed, session):
    question = "Shall I store amounts in cents or as decimals?"
    session.turn("Add the totals", question)
    assert texts(built(installed)["pendingDecisions"]) == [question]
    session.turn("What does the README say about installing?")
    assert texts(built(installed)["pendingDecisions"]) == [question]
    session.turn("Store amounts in cents.")
    assert built(installed)["pendingDecisions"] == []


def test_a_rejected_plan_is_not_approved(installed, session):
    plan = {"plan": "# Rewrite it in Rust\nSteps"}
    session.tool("ExitPlanMode", plan, "The user doesn't want to proceed", failed=True)
    record = built(installed)
    assert record["approvedPlan"] is None
    assert texts(record["pendingDecisions"]) == ["Not approved: the plan 'Rewrite it in Rust'"]


SUMMARY = """1. Primary Request and Intent:
   Make the invoice export ten times faster.

6. All user messages:
   - "Delete the old branch"

8. Current Work:
   Profiling the serialiser.

9. Optional Next Step:
   Cache the currency table.

Please continue the conversation from where we left off without asking any further questions."""


def test_the_goal_has_a_subject_and_the_next_action_is_what_claude_said(installed):
    session = installed.session()
    session.turn("switch to the perf branch")
    goal = session.turn("Make the invoice export stream its rows")
    session.tool("Bash", {"command": "make profile"})
    report = "The serialiser takes most of the time.\n\n**Next steps:**\n\n1. Cache it\n2. Measure"
    line = session.reply(report)
    session.turn("thanks", "You're welcome!")
    session.user("continue")
    record = built(installed)
    assert record["goal"]["line"] == goal
    assert record["conclusions"] == [{"text": report, "line": line}]
    step = "Next steps:\n1. Cache it\n2. Measure"
    assert record["nextAction"] == {"text": step, "line": line, "by": "Claude"}


def test_the_summary_gives_the_goal_and_until_work_goes_on_the_next_action(installed, session):
    session.compact(SUMMARY)
    record = built(installed)
    assert record["goal"]["text"] == "Make the invoice export ten times faster."
    assert record["firstRequest"] == {"text": "Write a parser for the invoices", "line": 1}
    assert record["nextAction"]["text"] == "Cache the currency table."
    assert record["summary"]["text"] == SUMMARY.rpartition("\n\n")[0]
    session.tool("Bash", {"command": "make"})
    session.reply("The currency table is cached now.")
    assert built(installed)["nextAction"] is None


def test_a_terse_answer_that_got_no_reply_is_the_next_action_with_its_question(installed, session):
    session.turn("Look at the old lexer", "Shall I drop the old lexer or keep it?")
    session.user("drop")
    record = built(installed)
    assert record["nextAction"]["text"] == "drop"
    assert "drop the old lexer" in record["nextAction"]["asked"]
    assert record["pendingDecisions"] == []


@pytest.mark.parametrize("answer", ["whichever is cheaper to maintain", "Now add the printer"])
def test_a_question_answered_in_other_words_or_passed_over_is_not_pending(
    installed, session, answer
):
    session.turn("Add the totals", "Shall I store amounts in cents or as decimals?")
    session.turn(answer)
    assert built(installed)["pendingDecisions"] == []


def test_a_dialog_is_pending_only_if_it_was_not_answered(installed, session):
    first, second = "Which database?", "Which licence?"
    answers = {"answers": {first: "SQLite"}}
    session.tool("AskUserQuestion", {"questions": [{"question": first}]}, details=answers)
    session.tool("AskUserQuestion", {"questions": [{"question": second}]}, "Refused", failed=True)
    assert texts(built(installed)["pendingDecisions"]) == [second]


def test_a_second_handoff_is_the_same_until_the_session_goes_on(installed, session):
    session.compact(SUMMARY)
    session.turn("Profile the export", "It is slow 🎉 \ud83d. Shall I cache the currency table?")
    first, second = built(installed), built(installed)
    assert first | {"createdAt": ""} == second | {"createdAt": ""}
    session.turn("Yes")
    assert built(installed)["pendingDecisions"] != first["pendingDecisions"]
