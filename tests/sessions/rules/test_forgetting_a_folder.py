import shutil

import pytest

from tests.support.cleanup import archived
from tests.support.machine import slug


def filed_under(machine, folder):
    """A session whose records name another folder than the one it is filed under."""
    session = machine.session()
    session.turn(f"Filed under {folder.name}")
    target = machine.config / "projects" / slug(str(folder)) / session.path.name
    target.parent.mkdir(parents=True, exist_ok=True)
    session.path.rename(target)
    return session


@pytest.mark.parametrize("existing", [[], ["app-2", "app/2"]])
def test_a_name_that_could_be_a_neighbours_deletes_nothing(machine, existing):
    for name in existing:
        (machine.root / name).mkdir(parents=True)
    filed_under(machine, machine.root / "app")
    neighbour = filed_under(machine, machine.root / "app-2")
    machine.run("snapshot", "--all")
    machine.run("forget", "--project", machine.root / "app", "--yes")
    assert archived(machine) == {neighbour.id}


def test_a_forgotten_projects_former_names_go_and_anothers_stay(machine):
    sessions = {}
    for name in ("MK-secret", "MK-kept"):
        old, new = machine.root / f"{name}-old", machine.root / f"{name}-new"
        old.mkdir()
        sessions[name] = machine.session(project=old)
        sessions[name].turn("Hello")
        machine.run("snapshot", "--all")
        new.mkdir()
        shutil.rmtree(old)
        machine.run("moved", old, new)
    machine.run("forget", "--project", machine.root / "MK-secret-new", "--yes")
    assert b"MK-secret" not in (machine.home / "state" / "policy.json").read_bytes()
    assert "Hello" in machine.out("log", cwd=machine.root / "MK-kept-new")
