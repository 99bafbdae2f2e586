"""config.toml: its settings, their defaults, and reading them."""

from __future__ import annotations

import re

from ccarchive.base import system
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

DEFAULTS: dict[str, Any] = {
    "exclude": [],
    "recall": "decisions",
    "timestamps": False,
    "guard.mode": "off",
    "guard.paths": [],
    "guard.minutes": 10,
    "handoff.hours": 24,
    "sync.auto": False,
}
CHOICES = {
    "recall": ("pins", "decisions"),
    "guard.mode": ("off", "handoff", "busy", "unsaved"),
}


class Config:
    """The valid settings, with a default for each that is absent or invalid."""

    def __init__(self, values: dict[str, Any], problem: str = "", unsure: bool = False) -> None:
        self.given = values  # without the defaults, which an upgrade may change
        self.values = {**DEFAULTS, **values}
        self.problem = problem
        self.exclusions_unsure = unsure

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def checked(self) -> Config:
        if self.problem:
            raise BadInputError(self.problem)
        return self


def load(home: Home) -> Config:
    try:
        content = read(home)
    except (OSError, UnicodeError) as error:
        return Config({}, f"Cannot read {home.config}: {error}. Save it as UTF-8.", unsure=True)
    if not content:
        return Config({})
    cached = home.load("cache/config")
    if isinstance(cached, dict) and cached.get("content") == content and "set" in cached:
        return Config(cached["set"])
    config = parse(content, home.config)
    if not config.problem:
        try:  # noqa: SIM105
            home.save("cache/config", {"content": content, "set": config.given})
        except OSError:
            pass  # a full or read-only disk costs only speed
    return config


def read(home: Home) -> str:
    try:
        return system.read_file(home.config).decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def parse(content: str, path: str) -> Config:
    import tomllib  # the prompt hook has no time for it, and reads the cache

    try:
        entries = dict(_flattened(tomllib.loads(content)))
    except (ValueError, RecursionError) as error:
        unsure = _mentions_exclude(re.sub(r"(?m)^\s*#.*", "", content))
        return Config({}, f"{path} is not valid TOML: {error}. Correct that line.", unsure)
    if isinstance(entries.get("exclude"), str):
        entries["exclude"] = [entries["exclude"]]
    bad = {key: complaint(key, value) for key, value in entries.items() if complaint(key, value)}
    config = Config({key: value for key, value in entries.items() if key not in bad})
    if config["guard.mode"] in ("busy", "unsaved") and not config["guard.paths"]:
        bad["guard.mode"] = f"guard.mode {config['guard.mode']!r} needs guard.paths; set that first"
        config.values["guard.mode"] = "off"
    if bad:
        config.problem = f"{path}: {'; '.join(bad.values())}."
        config.exclusions_unsure = _mentions_exclude(" ".join(bad))
    return config


def complaint(key: str, value: object) -> str:
    """What is wrong with a setting, if anything."""
    if key not in DEFAULTS:
        return f"{key!r} is not a setting; the settings are {', '.join(DEFAULTS)}"
    default = DEFAULTS[key]
    if key in CHOICES:
        valid = value in CHOICES[key]
        wanted = "one of " + ", ".join(CHOICES[key])
    elif isinstance(default, bool):
        valid = isinstance(value, bool)
        wanted = "true or false"
    elif isinstance(default, int):
        valid = isinstance(value, int | float) and value is not True and 0 < value <= 100_000
        wanted = "a number above 0, up to 100000"
    else:
        valid = isinstance(value, list) and all(map(_is_path, value))
        wanted = "a list of paths or patterns, with / between folders"
    if valid:
        return ""
    return f"{key} must be {wanted}, not {value!r}"


def _is_path(item: object) -> bool:
    """A control character comes from a backslash in a Windows path, as in "C:\\new"."""
    if not isinstance(item, str) or not item.strip():
        return False
    return not re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", item)


def _mentions_exclude(content: str) -> bool:
    return bool(re.search(r"(?i)ex\w{0,2}[lu]\w{0,2}d|exclu|ignore", content))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
