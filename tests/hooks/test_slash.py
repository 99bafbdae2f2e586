import pytest

from tests.test_plugin import command as plugin_line


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Never use floats for money.")
    return made


def slash(machine, session, name, typed="", **options):
    reply = machine.hook(
        "UserPromptExpansion", session, command_name=name, command_args=typed, **options
    )
    assert not reply or reply["decision"] == "block"
    return reply.get("reason")


def pins(machine, session):
    listed = machine.json("pin", "list", env={"CLAUDE_CODE_SESSION_ID": session.id})
    return [(pin["text"], pin["session"]) for pin in listed]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("don't  touch $HOME; `x` --force\n日本語", "don't  touch $HOME; `x` --force\n日本語"),
        ("--force is forbidden", "--force is forbidden"),
        ('"remove unused imports"', "remove unused imports"),
        ('"a" is not "b"', '"a" is not "b"'),
    ],
)
def test_a_pin_is_taken_as_typed(installed, session, typed, text):
    assert slash(installed, session, "ccarchive:pin", typed).startswith("Pinned")
    assert pins(installed, session) == [(text, session.id)]


def test_pins_are_listed_and_removed_and_a_slip_adds_none(installed, session):
    slash(installed, session, "ccarchive:pin", "--project never force push")
    assert "never force push" in slash(installed, session, "ccarchive:pin")
    for typed in ("remove nothing like it", "rm 000000", "list them all"):
        assert "Error" in slash(installed, session, "ccarchive:pin", typed)
    assert pins(installed, session) == [("never force push", None)]
    assert "Removed" in slash(installed, session, "ccarchive:pin", "unpin never force push")
    assert pins(installed, session) == []


def test_diff_is_of_the_session_that_asks(installed, session):
    session.compact()
    later = installed.session()
    later.turn("Always use tabs.")
    later.compact()
    answer = slash(installed, session, "ccarchive:diff")
    assert "Never use floats" in answer
    assert "tabs" not in answer
    assert "no compaction 7" in slash(installed, session, "ccarchive:diff", "-n 7")


def test_other_commands_pass(installed, session):
    assert slash(installed, session, "ccarchive:recall", "the port") is None
    assert slash(installed, session, "diff") is None


def test_installed_twice_each_command_runs_once(installed, session):
    for prompt, typed in (("p1", "Use tabs"), ("p2", "remove Use tabs")):
        first, second = (
            slash(installed, session, "ccarchive:pin", typed, prompt_id=prompt, command=line)
            for line in (None, plugin_line("UserPromptExpansion"))
        )
        assert first.startswith(("Pinned", "Removed"))
        assert second is None
