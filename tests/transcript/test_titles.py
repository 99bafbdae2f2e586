import json

import pytest

from ccarchive.transcript.outline import Outline

SUBJECT = "Build the invoice exporter."
PLAN = "# Plan: Export invoices as CSV\n\n## Context\nBilling wants it."


def title_of(content, known=("prompt", "")):
    outline = Outline(False, known)
    for line in content.splitlines(keepends=True):
        outline.feed(line)
    return outline.title


def summary(text, leaf):
    return json.dumps({"type": "summary", "summary": text, "leafUuid": leaf}).encode() + b"\n"


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        ([SUBJECT, "Now translate every error message."], SUBJECT),
        (["commit this", "yes", SUBJECT, "Translate every error message."], SUBJECT),
        (["Let's pick up the next task", SUBJECT], SUBJECT),
        (["Hey Claude, can you please rename the exporter?"], "rename the exporter?"),
        (["hi", "looks good"], "hi"),
        (["続けて", "請求書の出力機能を作ってください"], "請求書の出力機能を作ってください"),
        (['<pasted_content id="1">\nlog\n</pasted_content id="1">\n' + SUBJECT], SUBJECT),
    ],
)
def test_the_first_prompt_that_names_a_subject(machine, prompts, title):
    session = machine.session()
    for prompt in prompts:
        session.turn(prompt)
    assert title_of(session.bytes) == title


def test_a_vague_title_gives_way_in_a_later_snapshot(machine):
    session = machine.session()
    session.turn(SUBJECT)
    assert title_of(session.bytes, ("prompt", "commit this")) == SUBJECT
    assert title_of(session.bytes, ("custom-title", "wip")) == "wip"


def test_a_session_that_begins_with_a_plan_bears_its_heading(machine):
    session = machine.session()
    session.user(f"Implement the following plan:\n\n{PLAN}", planContent=PLAN)
    session.turn("commit this")
    assert title_of(session.bytes) == "Export invoices as CSV"


def test_a_summary_row_counts_only_for_the_session_that_holds_its_leaf(machine):
    session = machine.session()
    session.turn(SUBJECT)
    own, foreign = summary("Invoices", session.last), summary("Login loop", "elsewhere")
    assert title_of(foreign + session.bytes + foreign) == SUBJECT
    assert title_of(own + foreign + session.bytes) == "Invoices"
    assert title_of(session.bytes + own + foreign) == "Invoices"
