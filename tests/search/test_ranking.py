def test_a_long_message_that_mentions_the_words_ranks_below_a_short_one_about_them(machine):
    about, mentioning = machine.session("about"), machine.session("mentioning")
    for session in (about, mentioning):
        session.turn("Tidy the ledger module")
    about.turn("Add a retry budget")
    about.turn("Tidy the tests of the ledger")
    for _ in range(2):
        mentioning.turn("Look at this. " + "Some other matter. " * 400 + "retry budget")
    machine.run("snapshot", "--all")
    ranked = machine.json("search", "retry", "budget", "--sessions")
    assert [row["session"] for row in ranked] == ["about", "mentioning"]
