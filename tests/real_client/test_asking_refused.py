"""`diff --ask` when the API ends its reply with a refusal."""

from tests.real_client import api


def test_a_refusal_is_an_error_and_its_verdicts_are_not_taken(lab, monkeypatch):
    events = api._events
    monkeypatch.setattr(
        api, "_events", lambda message, blocks, _: events(message, blocks, "refusal")
    )
    made = lab.session()
    made.turn("Never use floats for money.")
    made.compact()
    lab.api.script["side"] += [api.reply("1 rule kept")] * 4

    assert "Claude declined" in lab.error("diff", made.path, "--ask")
    assert lab.json("diff", made.path)["judge"] == "built-in"
