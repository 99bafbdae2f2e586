import pytest


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("The staging port is 48151")
    made.compact()
    return made


@pytest.mark.parametrize(
    "words", [["search", "--limit", "3", "--", "staging"], ["show", "--line", "1", "-C1"], ["diff"]]
)
def test_it_prints_what_the_command_prints(installed, session, words):
    assert installed.out("recall", *words) == installed.out(*words) != ""


@pytest.mark.parametrize(
    "words",
    [
        ["show", "-o", "out"],
        ["show", "--line", "1", "-oout"],
        ["show", "--html=out"],
        ["diff", "--html", "out"],
        ["diff", "--ask"],
        ["restore", "-o", "out"],
        ["forget", "--project", ".", "--yes"],
    ],
)
def test_nothing_that_writes_or_sends_gets_through(installed, session, words):
    refusal = installed.run("recall", *words, status=None).stderr
    assert "only reads" in refusal or "is not one of" in refusal
    assert list(installed.project.iterdir()) == []
    assert session.id[:8] in installed.out("log")
