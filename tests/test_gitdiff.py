import pytest

from tests.support.platforms import needs_git

pytestmark = needs_git


def pair(machine, name):
    return [row["id"] for row in machine.json("log", name) if row["compaction"] == 1]


@pytest.mark.parametrize("folder", ["archive.git", "archive.git/refs"])
def test_stock_git_shows_the_removed_messages(machine, folder):
    made = machine.session()
    made.turn("Keep the \x1b[2Jold flag.", "Kept it.")
    line = made.turn("still here", "so am I")
    made.compact("A flag was discussed.", keep=[line, line + 1])
    machine.run("snapshot", made.path)
    made.path.unlink()
    rows = machine.git("-C", machine.home / folder, "diff", *pair(machine, made.id)).splitlines()
    assert {"-Keep the old flag.", "-Kept it.", "+A flag was discussed."} <= set(rows)
    assert not {"-still here", "+still here", "-so am I"} & set(rows)


def test_subagent_compaction(machine):
    made = machine.session()
    made.turn("delegate")
    agent = made.subagent("a1")
    agent.turn("Search.", "Found three.")
    agent.compact()
    machine.run("snapshot", made.path)
    assert "\n-Found three.\n" in machine.git("diff", *pair(machine, f"{made.id}/a1"))


def test_git_log_with_patches_covers_every_snapshot(machine):
    made = machine.session()
    made.turn("one")
    made.compact()
    made.turn("the last word")
    machine.run("snapshot", made.path)
    assert "\n+the last word\n" in machine.git("log", "--all", "-p")
