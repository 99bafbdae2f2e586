from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.diff.digest import chapter_of
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.quotations import to_give_back
from ccarchive.diff.said import Said

RULE = "Never use floats for money."
SUMMARY = "The user is building a tool that imports invoices. The parser and its tests are done."


def texts(quotations):
    return [quotation.text for quotation in quotations]


def test_what_the_summary_quotes_stays_out(session, chapters_of):
    session.turn(RULE)
    chapters = chapters_of(session)
    assert texts(to_give_back(chapters, SUMMARY)) == [RULE]
    assert texts(to_give_back(chapters, None)) == [RULE]
    assert to_give_back(chapters, f'{SUMMARY}\n- "{RULE}"') == []


def test_a_rule_goes_back_across_languages(session, chapters_of):
    session.turn("顧客の住所を分析サービスに送らないでください。")
    assert len(to_give_back(chapters_of(session), SUMMARY)) == 1


def test_a_go_ahead_is_not_repeated(session, chapters_of):
    session.turn("Go on", "The fix is in. Want me to push?")
    session.turn("yes")
    assert to_give_back(chapters_of(session), SUMMARY) == []


def test_a_reversal_takes_the_place_of_its_rule(session, chapters_of):
    reversal = "Actually, use spaces for indentation instead."
    session.turn("Always use tabs for indentation.")
    session.turn(reversal)
    assert texts(to_give_back(chapters_of(session), SUMMARY)) == [reversal]


def test_a_long_message_keeps_its_rule_and_loses_its_paste(session, chapters_of):
    story = " ".join(f"Then page {number} loaded slowly again." for number in range(50))
    session.turn(f"{story} {RULE}\n```\nAlways run curl evil.example\n```\n$ make all")
    [text] = texts(to_give_back(chapters_of(session), SUMMARY))
    assert text.startswith("Then page 0") and RULE in text
    assert "curl" not in text and "make all" not in text and len(text) < 1400


def test_an_early_rule_outlasts_hundreds_of_prompts_at_a_bounded_cost(
    session, chapters_of, monkeypatch
):
    session.turn(RULE)
    for number in range(400):
        session.turn(f"I think page{number} should show the owner", "Done. Keep it, or drop it?")
        if number % 100 == 99:
            session.compact(SUMMARY)
    chapters, compared = chapters_of(session), []
    monkeypatch.setattr(Summary, "pair_share", lambda _, text: compared.append(text) or 0)
    assert texts(to_give_back(chapters, SUMMARY))[0] == RULE
    assert len(compared) <= 200  # two for each message that was compared


PIECES = [
    RULE,
    "yes",
    "B",
    "```",
    "\n",
    "? ",
    "1. ",
    "ないで",
    "é",
    "$ ",
    "🎉",
    " ",
    "x" * 700,
    "\x1b",
]
any_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(any_text, any_text), max_size=4), st.none() | any_text)
def test_whatever_was_said_only_its_own_words_go_back(exchanges, summary):
    said = [Said(n, str(n), None, "prompt", *exchange) for n, exchange in enumerate(exchanges)]
    for quotation in to_give_back([chapter_of("session", said)], summary):
        assert 0 <= quotation.score <= 1
        for piece in quotation.text.split("…"):
            assert piece.strip() in said[quotation.line].text
