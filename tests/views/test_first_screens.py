"""What a first session's screens say."""

from ccarchive.transcript.records import Record
from ccarchive.views import cards, hits


def shown(kind, text):
    return [card.text for card in cards.cards([Record(line=1, kind=kind, text=text)], None)]


def test_a_slash_command_is_shown_as_typed_and_its_output_bare():
    command = (
        "<command-name>/compact</command-name>\n  <command-message>compact</command-message>\n"
        "  <command-args>keep a < b</command-args>"
    )
    assert shown("system", command) == ["/compact keep a < b"]
    assert shown("system", "<local-command-stdout>Done\nnow</local-command-stdout>") == [
        "Done\nnow"
    ]
    assert shown("system", "<local-command-caveat>Run directly.</local-command-caveat>") == []
    assert shown("system", f"{command} and more") == [f"{command} and more"]
    assert shown("assistant", command) == [command]


def test_a_summary_is_shown_from_its_first_words():
    opening = "This session is being continued from a previous conversation.\n\nSummary:\n"
    assert shown("summary", f"{opening}We build an importer.") == ["We build an importer."]
    older = opening.replace("Summary:", "Analysis:")
    assert shown("summary", f"{older}A\nSummary:\nB") == ["Analysis:\nA\nSummary:\nB"]
    assert shown("summary", "Notes\nSummary:\nAll of it") == ["Notes\nSummary:\nAll of it"]


def test_an_excerpt_begins_with_a_whole_word():
    text = "Never use floats for money; always use Decimal."
    assert hits.excerpt(text, ["decimal"], 26)[0] == "…floats for money; always use Decimal."
    assert hits.excerpt("あ" * 40 + "設定", ["設定"], 5)[0] == "…あああああ設定"
