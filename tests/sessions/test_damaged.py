"""Every sound snapshot can be searched, shown and diffed beside a damaged one."""

import pytest

from tests.support.faults import object_path


@pytest.fixture(params=["frame", "manifest"])
def damaged(machine, request):
    """As in a copy of the home that was made while a hook was writing."""
    session = machine.session()
    session.turn("Never touch the walrus tables.")
    before = session.compact()
    session.turn("The walrus goes on.")
    machine.run("snapshot", session.path)
    session.turn("The walrus is lost.")
    machine.run("snapshot", session.path)
    tip = machine.json("log", session.id)[-1]["id"]
    session.path.unlink()
    name = f"{tip}:manifest.json"
    if request.param == "frame":
        name = machine.git("ls-tree", "-r", "--object-only", f"{tip}:transcript").split()[-1]
    object_path(machine, name).unlink()
    (machine.home / "cache" / "index.sqlite").unlink(missing_ok=True)
    return session, before


def test_reading_falls_back_on_the_last_sound_snapshot_and_says_so(machine, damaged):
    session, before = damaged
    shown = machine.run("show", session.id)
    assert "The walrus goes on." in shown.stdout
    assert "last sound snapshot" in shown.stderr
    assert machine.json("diff", session.id)["removed"][0]["line"] == 1
    assert machine.restored(f"{session.id}@1:pre") == before
    assert "pre-compact 1" in machine.out("log", session.id)


def test_search_finds_what_is_sound_and_names_the_rest(machine, damaged):
    result = machine.run("search", "walrus", "--all")
    assert "Never touch" in result.stdout and "goes on" in result.stdout
    assert f"session {damaged[0].id} was not searched" in result.stderr


def test_a_damaged_snapshot_is_never_restored_as_an_earlier_one(machine, damaged):
    result = machine.run("restore", f"{damaged[0].id}@now", "-o", "-", status=1)
    assert result.stdout == "" and "damaged" in result.stderr
