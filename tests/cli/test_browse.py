"""The installed command, in a real terminal."""

import pytest

from tests.support.terminals import Tmux

RULE = "本番のデータベースには絶対に書き込まないでください。"


@pytest.fixture
def session(installed):
    made = installed.session()
    made.turn("Add the importer", "Which database may I use?")
    made.turn(RULE, "了解しました。")
    made.turn("Now the totals")
    installed.run("snapshot", made.path)
    return made


def test_it_needs_a_terminal(machine):
    assert "needs a terminal" in machine.error("browse")


def test_search_mouse_and_clipboard(installed, session):
    with Tmux(installed, "ccarchive browse") as terminal:
        terminal.wait_for("Add the importer")
        terminal.type("データベース")
        terminal.wait_for("本番のデータベース")
        terminal.click("Add the importer")
        terminal.wait_for(f"▌ {RULE}")
        terminal.press("c")
        terminal.wait_for("Copied")
        assert terminal.run("show-buffer") == RULE
        terminal.click("Which database")
        terminal.wait_for("▌ Which database")
        terminal.press("q")
        terminal.wait_for("ENDED 0")


def test_a_hook_does_not_wait_for_the_browser(installed, session):
    with Tmux(installed, f"ccarchive browse totals --session {session.id[:8]}") as terminal:
        terminal.wait_for("Now the totals")
        terminal.press("4")
        terminal.wait_for("1 message with totals")
        session.turn("Written while the browser is open")
        installed.hook("PreCompact", session, trigger="manual")
        # `forget` needs every lock that the archive has.
        session.path.unlink()
        assert "while the browser is open" in installed.out("show", session.id)
        installed.run("forget", session.id, "--yes")
