"""config.toml: its settings, their defaults, and reading and changing them."""

from __future__ import annotations

import os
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
    "recall": "pins",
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
        content = _read(home)
    except (OSError, UnicodeError) as error:
        return Config({}, f"Cannot read {home.config}: {error}. Save it as UTF-8.", unsure=True)
    if not content:
        return Config({})
    # The prompt hook has no time to import a TOML parser.
    cached = home.load("cache/config")
    if isinstance(cached, dict) and cached.get("content") == content:
        return Config(cached["values"])
    config = _parse(content, home.config)
    if not config.problem:
        home.cache("config", {"content": content, "values": config.values})
    return config


def changed(
    home: Home, key: str, words: list[str], kept: list[str] | None = None
) -> tuple[Config, bytes]:
    """The settings and the file's new content, with `key` set or added to."""
    value = _typed(key, words)
    if complaint := _complaint(key, value):
        raise BadInputError(complaint + ".")
    if kept:
        value = list(dict.fromkeys(kept + value))
    return with_value(home, key, value)


def set_exclusions(home: Home, patterns: list[str]) -> None:
    save(home, with_value(home, "exclude", patterns)[1])


def with_value(home: Home, key: str, value: object) -> tuple[Config, bytes]:
    """Comments and line endings stay."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        content = _read(home)
        document = tomlkit.parse(content.replace("\r\n", "\n"))
        table, _, name = key.rpartition(".")
        (document.setdefault(table, tomlkit.table()) if table else document)[name] = value
    except (TOMLKitError, UnicodeError, TypeError):
        raise BadInputError(load(home).problem) from None
    content = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in content else "\n")
    return _parse(content, home.config).checked(), content.encode()


def save(home: Home, content: bytes) -> None:
    home.create()
    system.edit_file(home.config, content)


def require_known(key: str) -> None:
    if key not in DEFAULTS:
        raise BadInputError(_complaint(key, None) + ".")


def _read(home: Home) -> str:
    try:
        with open(home.config, "rb") as file:
            return file.read().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _parse(content: str, path: str) -> Config:
    import tomllib

    try:
        entries = dict(_flattened(tomllib.loads(content)))
    except (ValueError, RecursionError) as error:
        unsure = _mentions_exclude(re.sub(r"(?m)^\s*#.*", "", content))
        return Config({}, f"{path} is not valid TOML: {error}. Correct that line.", unsure)
    if isinstance(entries.get("exclude"), str):
        entries["exclude"] = [entries["exclude"]]
    bad = {key: found for key, value in entries.items() if (found := _complaint(key, value))}
    config = Config({key: value for key, value in entries.items() if key not in bad})
    if config["guard.mode"] in ("busy", "unsaved") and not config["guard.paths"]:
        bad["guard.mode"] = f"guard.mode {config['guard.mode']!r} needs guard.paths; set that first"
        config.values["guard.mode"] = "off"
    config.problem = f"{path}: {'; '.join(bad.values())}." if bad else ""
    config.exclusions_unsure = _mentions_exclude(" ".join(bad))
    return config


def _mentions_exclude(content: str) -> bool:
    return bool(re.search(r"(?i)ex\w{0,2}[lu]\w{0,2}d|exclu|ignore", content))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _complaint(key: str, value: Any) -> str:
    if key not in DEFAULTS:
        return f"{key!r} is not a setting; the settings are {', '.join(DEFAULTS)}"
    default = DEFAULTS[key]
    if key in CHOICES:
        valid, wanted = value in CHOICES[key], "one of " + ", ".join(CHOICES[key])
    elif isinstance(default, bool):
        valid, wanted = isinstance(value, bool), "true or false"
    elif isinstance(default, int):
        valid = type(value) in (int, float) and 0 < value <= 100_000
        wanted = "a number above 0, up to 100000"
    else:
        valid = isinstance(value, list) and all(
            isinstance(item, str) and item.strip() and item.isprintable() for item in value
        )
        wanted = "a list of paths or patterns, with / between folders"
    return "" if valid else f"{key} must be {wanted}, not {value!r}"


def _typed(key: str, words: list[str]) -> Any:
    import tomllib

    require_known(key)
    default, word = DEFAULTS[key], " ".join(words).strip()
    if isinstance(default, list):
        try:
            listed = tomllib.loads(f"v = {word}")["v"] if word.startswith("[") else words
        except ValueError:
            listed = words
        if key == "exclude":
            listed = [_anchored(item) if isinstance(item, str) else item for item in listed]
        return [item for item in listed if item != ""]
    word = word.lower()
    if isinstance(default, bool):
        truth = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
        return truth.get(word, word)
    if isinstance(default, int) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", word):
        return float(word) if "." in word else int(word)
    return word


def _anchored(pattern: str) -> str:
    """A folder typed relative to here must mean the same folder to a hook that runs elsewhere."""
    return os.path.abspath(pattern) if os.path.isdir(pattern) else pattern
