"""What ccarchive takes to be the size at which Claude Code compacts is where it really does."""

import pytest

from ccarchive.claude import models
from tests.real_client.api import reply
from tests.real_client.lab import DEFAULT_MODEL

OWN_SETTING = {"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 250_000}}}


@pytest.mark.parametrize(
    ("settings", "variables"),
    [
        ({}, {}),
        ({"model": "haiku"}, {}),
        ({"model": "claude-sonnet-4-6"}, {}),
        ({"autoCompactWindow": 600_000} | OWN_SETTING, {}),
        ({}, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "30"}),
    ],
    ids=["default", "haiku", "200k", "per-model setting", "percentage"],
)
def test_the_threshold(new_lab, monkeypatch, settings, variables):
    lab = new_lab(model=DEFAULT_MODEL)
    lab.change_settings(**settings)
    lab.env |= variables
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    lab.start()
    lab.say("MK_first")
    model = lab.api.last.body["model"]
    window = models.window_of(model)
    limit = models.compaction_window(model, window, str(lab.project), str(lab.config))
    for margin, compactions in ((-1000, 0), (1000, 1)):
        lab.say("MK_fill", reply("MK_filled", tokens=limit - models.COMPACTS_WITHIN + margin))
        lab.say("MK_next")
        assert len(lab.api.of_kind("compact")) == compactions
