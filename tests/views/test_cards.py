from ccarchive import Archive
from ccarchive.views import cards


def call(session, name):
    session.reply([{"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}}])


def result(session, name):
    session.user([{"type": "tool_result", "tool_use_id": name, "content": f"from {name}"}])


def shown(session, first=1):
    transcript = Archive.open().file(session.path)
    found = cards.cards(transcript.messages(first), transcript)
    return [(card.words, card.outcome and card.outcome.text) for card in found]


def test_a_result_that_was_written_before_its_call_is_paired(machine):
    session = machine.session()
    result(session, "early")
    call(session, "early")
    session.reply("Done.")
    assert shown(session) == [("early", "from early"), ("Done.", None)]


def test_a_half_without_the_other_is_still_shown_in_its_place(machine):
    session = machine.session()
    call(session, "cut off")
    result(session, "cut off")
    call(session, "interrupted")
    session.user("Stop.")
    halves = [("from cut off", "from cut off"), ("interrupted", None), ("Stop.", None)]
    assert shown(session, first=2) == halves


def test_a_refusal_shows_the_users_words_after_the_call(machine):
    session = machine.session()
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nNo rm."
    session.tool("Bash", {"command": "rm -r data"}, refusal, failed=True)
    transcript = Archive.open().file(session.path)
    refused, words = cards.cards(transcript.messages(), transcript)
    assert (refused.outcome.verdict, words.speaker, words.text) == ("refused", "You", "No rm.")
