import pytest

CAUSE = "The root cause is that the importer rounds each invoice row before adding them up."
ESTABLISHED = {
    CAUSE: "cause",
    "I ruled out the connection pool: the timeouts persist with a pool of fifty.": "disproved",
    "We decided against streaming the export, since the vendor library buffers it.": "rejected",
    "I filed OPS-431 for the flaky upload.": "ticket",
    "The monthly report now takes 340 ms, down from 9 s.": "figure",
    "原因は請求書の各行を合計前に丸めていたことでした。": "cause",
}


def found(session, diff_of):
    return [(finding.line, finding.text, finding.kind) for finding in diff_of(session).findings]


@pytest.mark.parametrize("sentence", ESTABLISHED)
def test_listed_only_while_the_summary_lacks_it(session, diff_of, sentence):
    session.turn("look into it", f"I had a look.\n\n- **{sentence}**")
    session.compact(f"Work on invoices.\n{sentence}")
    assert found(session, diff_of) == []
    session.turn("go on")
    session.compact("Work on invoices.")
    assert found(session, diff_of) == [(4, sentence, ESTABLISHED[sentence])]  # from the summary


def test_guesses_plans_and_tool_output_are_no_findings(session, diff_of):
    session.turn("why?", "The root cause might be the rounding of each invoice row, perhaps.")
    session.turn("so?", "Let me look for the root cause in the importer and its rounding helpers.")
    session.tool("Read", {"file_path": "/notes"}, CAUSE)
    session.compact()
    assert found(session, diff_of) == []


def test_a_heading_takes_its_paragraph(session, diff_of):
    session.turn("why?", "## Root cause\n\nThe importer rounds each invoice row before the sum.")
    session.compact()
    [(_, text, _)] = found(session, diff_of)
    assert text == "Root cause: The importer rounds each invoice row before the sum."


def test_a_ticket_is_held_by_its_number(session, diff_of):
    session.turn("file it", "Created https://example.org/shop/pull/212 with the rounding fix.")
    session.compact("Review of #212 is pending.")
    assert found(session, diff_of) == []
