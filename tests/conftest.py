import pytest
from hypothesis import HealthCheck, settings

from tests.support.machine import Machine

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _away_from_the_real_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CCARCHIVE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "unused" / name))
    for name in (
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ATTENDED",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path.resolve() / "machine")
    yield made
    made.settle()


@pytest.fixture
def installed(machine):
    machine.run("install")
    return machine
