import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.platforms import assert_mode


@pytest.fixture
def session(machine):
    """A prompt on each hour from 10:00 to 15:00 UTC, and a compaction before that of 13:00."""
    made = machine.session(start=datetime(2025, 3, 1, 10, tzinfo=UTC))
    for hour in range(10, 16):
        if hour == 13:
            made.compact("So far, three prompts.")
        made.time = datetime(2025, 3, 1, hour, tzinfo=UTC)
        made.turn(f"prompt {hour}", f"reply {hour}")
    machine.run("snapshot", made.path)
    return made


def hours(text, word="prompt"):
    return [int(hour) for hour in re.findall(rf"{word} (\d+)", text)]


def test_whole_session_with_its_compaction_mark(machine, session):
    text = machine.out("show")
    assert hours(text) == hours(text, "reply") == list(range(10, 16))
    assert text.index("reply 12") < text.index("Compaction 1 · manual") < text.index("prompt 13")
    assert text.startswith("── 2025-03-01\nL1 10:00 You\n  prompt 10\n")
    assert machine.out("show", session.path) == text


def test_a_snapshot_ends_where_it_was_cut(machine, session):
    assert hours(machine.out("show", f"{session.id}@1:pre")) == [10, 11, 12]


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("--at 14:00 -C 0", [14]),
        ("--at 2pm -C 2", [13, 14, 15]),
        ("--at 2025-03-01T11:00 -C 1", [11]),
        ("--line 3 -C 0", [11]),
        ("--line L3 -C 2", [10, 11, 12]),
        ("--line 3-5", [11, 12]),
        ("--line 11-", [14, 15]),
        ("--since 11:00 --until 13:00", [11, 12, 13]),
        ("--since 14:30", [15]),
        ("--until 11:00", [10, 11]),
    ],
)
def test_choosing_a_part(machine, session, options, shown):
    assert hours(machine.out("show", *options.split())) == shown
    assert hours(machine.out("show", session.path, *options.split())) == shown


def test_times_are_local(machine, session):
    text = machine.out("show", "--at", "20:00", "-C", 0, env={"TZ": "JST-9"})
    assert "L3 20:00 You\n  prompt 11" in text


def test_a_clock_time_finds_the_day_that_has_messages_then(machine, session):
    session.time = datetime(2025, 3, 4, 9, tzinfo=UTC)
    session.turn("prompt 99")
    machine.run("snapshot", session.path)
    assert hours(machine.out("show", "--at", "14:00", "-C", 0)) == [14]


def test_only_the_users_words(machine, session):
    session.tool("AskUserQuestion", {}, "chosen", details={"answers": {"Which port?": "8080"}})
    text = machine.out("show", session.path, "--user")
    assert (hours(text), hours(text, "reply")) == (list(range(10, 16)), [])
    assert "Which port? → 8080" in text
    assert "So far" not in text


def test_tool_output_is_folded_unless_asked_for(machine):
    made = machine.session()
    line = made.tool("Bash", {"command": "seq 500"}, "\n".join(map(str, range(1, 501))))
    folded = machine.out("show", made.path)
    assert f"--line {line}" in folded and "\n  499\n" not in folded
    assert "\n  499\n" in machine.out("show", made.path, "--line", line)
    assert "\n  499\n" in machine.out("show", made.path, "--full")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--line 999", "has 14"),
        ("--line 9-3", "lower comes first"),
        ("--line x", "120-180"),
        ("--at teatime", "14:05"),
        ("--file x", "has no file"),
    ],
)
def test_errors(machine, session, options, advice):
    assert advice in machine.error("show", *options.split())


def test_markdown_keeps_markup_inert(machine):
    made = machine.session()
    made.turn("plain", "![x](https://example.org/x.png) <img src=x>\n```\ncode\n```")
    text = machine.out("show", made.path, "--markdown")
    assert "\n> plain\n" in text
    assert "````text\n![x](https://example.org/x.png) <img src=x>\n```\ncode\n```\n````\n" in text


@pytest.mark.parametrize("option", ["-o", "--html"])
def test_exports_are_private_and_overwrite_no_other_file(machine, session, option):
    machine.run("show", "--line", "3-4", "--user", option, "out")
    path = machine.project / "out"
    assert 11 in hours(path.read_text()) and 12 not in hours(path.read_text())
    assert_mode(path, 0o600)
    path.write_text("mine")
    assert "--force" in machine.error("show", option, "out")
    assert path.read_text() == "mine"
    machine.run("show", option, "out", "--force")
    assert "prompt 15" in path.read_text()


def test_output_for_a_model_is_bounded_and_says_how_to_go_on(machine):
    made = machine.session(start=datetime.now(UTC) - timedelta(hours=1))
    for number in range(12):
        made.turn(f"prompt {number}", "word " * 500)
    machine.run("snapshot", made.path)
    model, seen, arguments = {"CLAUDE_CODE_SESSION_ID": made.id}, [], ["show"]
    while arguments:
        text = machine.out(*arguments, env=model)
        assert len(text) < 12_500
        seen += hours(text)
        arguments = text.partition("What follows: ccarchive ")[2].rstrip("]\n").split()
    assert seen == list(range(12))


def test_side_file(machine, session):
    spilled = session.path.with_suffix("") / "tool-results" / "big.txt"
    spilled.parent.mkdir(parents=True)
    spilled.write_bytes(b"alpha\nbeta\ngamma\n")
    machine.run("snapshot", session.path)
    text = machine.out("show", "--file", "tool-results/big.txt", "--line", "2-")
    assert "beta" in text and "alpha" not in text
