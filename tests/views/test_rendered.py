"""`show` on a terminal."""

import re

import pytest

from ccarchive import Archive
from ccarchive.views import cards, rendered
from tests.support.terminals import on_a_terminal

SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


@pytest.fixture
def session(machine):
    return machine.session()


def coloured(session, whole=False, columns=80):
    transcript = Archive.open().file(session.path)
    shown = cards.cards(transcript.messages(), transcript)
    return "\n".join(rendered.lines(shown, columns, whole, None))


def plain(session, **options):
    return re.sub(r" *\n", "\n", re.sub(r"\x1b\[[\d;]*m", "", coloured(session, **options)))


def test_markdown_is_rendered_and_nothing_is_dropped(session):
    session.reply(
        "Use **bold** for Vec<String>.\nA second line &amp; more.\n\n<details>\nkept\n</details>"
        "\n\n| Bank | Path |\n|---|---|\n| North | " + "x" * 100 + " |\n\n```python\nreturn 12\n```"
    )
    text = plain(session)
    assert "Use bold for Vec<String>.\n  A second line &amp; more." in text
    assert "<details>\n  kept" in text
    assert text.count("x") == 100
    assert "|" not in text and "```" not in text
    assert re.search(r"\x1b\[\d+mreturn\x1b", coloured(session))


def test_an_edit_is_a_coloured_diff(session):
    edit = {"file_path": "/src/sums.py", "old_string": "a = 1\nb = 2", "new_string": "a = 1\nb = 3"}
    session.tool("Edit", edit)
    assert "Edit /src/sums.py\n    a = 1\n  - b = 2\n  + b = 3\n" in plain(session)
    assert "\x1b[31m- b = 2" in coloured(session)
    assert "\x1b[32m+ b = 3" in coloured(session)


def test_a_failure_is_marked_and_long_output_is_folded(session):
    output = "Exit code 2\n" + "\n".join(map(str, range(500)))
    session.tool("Bash", {"command": "make check"}, output, failed=True)
    assert "Bash ✗ failed, exit 2\n  make check\n  ⎿ Exit code 2" in plain(session)
    assert "499" not in plain(session) and "--line 1" in plain(session)
    assert "499" in plain(session, whole=True)


def test_text_sends_no_code_of_its_own_to_the_terminal(session):
    codes = "\x1b]52;c;AAAA\x07 \x1b[2J &#27;[2J <https://example.org/%1B[2J> [red]word[/red]"
    session.turn(codes, f"{codes} [link](https://example.org/&#27;)\n```sh\n{codes}\n```")
    session.tool(codes, {"file_path": codes}, codes)
    session.tool("Edit", {"file_path": codes, "old_string": codes, "new_string": ""}, codes, True)
    text = plain(session, columns=200)
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text)
    assert "[red]word[/red]" in text


def test_japanese_is_wrapped_by_its_width(session):
    session.turn("本番の設定は変えないでください。" * 6, "了解しました。" * 12)
    rows = [row for row in plain(session, columns=40).split("\n") if "。" in row]
    assert max(len(row.strip()) for row in rows) == 19


def test_only_a_terminal_gets_the_rendering(machine, session):
    session.turn(f"The key is {SECRET}", "It is **done**.")
    assert "It is **done**." in machine.out("show", session.path)
    text = on_a_terminal(machine, "show", session.path, "--redact")
    assert "\x1b[1mdone\x1b[0m" in text
    assert "The key is" in text and SECRET not in text
