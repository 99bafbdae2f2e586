import json
import os

import pytest

from ccarchive.claude import models

DEFAULT = "claude-opus-5-6"


@pytest.fixture(autouse=True)
def _nothing_set(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CLAUDE_CODE_", "CLAUDE_AUTOCOMPACT")):
            monkeypatch.delenv(name)


def window_with(tmp_path, model=DEFAULT, user=None, project=None):
    for folder, values in (("config", user), (".claude", project)):
        (tmp_path / folder).mkdir(exist_ok=True)
        text = json.dumps(values or {})
        (tmp_path / folder / "settings.json").write_text(text, encoding="utf-8-sig")
    window = models.window_of(model)
    return models.compaction_window(model, window, str(tmp_path), str(tmp_path / "config"))


@pytest.mark.parametrize(
    ("model", "window", "compaction"),
    [
        (DEFAULT, 1_000_000, 400_000),
        ("claude-haiku-5-5", 1_000_000, 400_000),
        ("claude-fable-5", 1_000_000, 400_000),
        ("us.anthropic.claude-opus-4-7-v1:0", 1_000_000, 400_000),
        ("claude-sonnet-4-6[1m]", 1_000_000, 1_000_000),
        ("claude-sonnet-4-6", 200_000, 200_000),
        ("claude-opus-4-20250514", 200_000, 200_000),
        ("claude-3-7-sonnet-20250219", 200_000, 200_000),
        ("another-vendors-model", 200_000, 200_000),
    ],
)
def test_windows_with_nothing_set(tmp_path, model, window, compaction):
    assert models.window_of(model) == window
    assert window_with(tmp_path, model) == compaction


def test_a_context_beyond_200k_gives_a_large_window_away():
    assert models.window_of("claude-sonnet-4-6", 300_000) == 1_000_000


def test_the_models_own_setting_beats_the_general_one_of_the_same_file_only(tmp_path):
    user = {
        "autoCompactWindow": 500_000,
        "modelSettings": {DEFAULT: {"autoCompactWindow": 200_000}},
    }
    assert window_with(tmp_path, DEFAULT + "[1m]", user) == 200_000
    assert window_with(tmp_path, "claude-sonnet-5-6", user) == 500_000
    assert window_with(tmp_path, DEFAULT, user, {"autoCompactWindow": 300_000}) == 300_000


@pytest.mark.parametrize("own", [{"autoCompactWindow": "auto"}, {"autoCompactWindow": []}, 7])
def test_a_setting_that_is_no_size_leaves_the_default(tmp_path, own):
    assert window_with(tmp_path, user={"modelSettings": {DEFAULT: own}}) == 400_000


@pytest.mark.parametrize(
    ("name", "value", "window"),
    [
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "150000", 150_000),
        ("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1", 200_000),
        ("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50", 523_000),
    ],
)
def test_the_environment_counts(tmp_path, monkeypatch, name, value, window):
    monkeypatch.setenv(name, value)
    assert window_with(tmp_path) == window
