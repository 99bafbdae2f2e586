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
    source.write_text("pass\n")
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
