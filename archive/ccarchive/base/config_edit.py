"""Changing config.toml: from typed words to a value, and from a value to the file's new content."""

from __future__ import annotations

import os
import re
import tomllib
from contextlib import suppress
from typing import Any

from ccarchive.base import config, system
from ccarchive.base.config import DEFAULTS, Config
from ccarchive.base.errors import BadInputError, NotFoundError
from ccarchive.base.home import Home
from ccarchive.base.patterns import native

_TRUTH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


def parsed(key: str, words: list[str]) -> Any:
    value = _typed(key, words)
    complaint = config.complaint(key, value)
    if complaint:
        raise BadInputError(complaint + ".")
    return value


def added(current: Config, key: str, words: list[str]) -> list[str]:
    return list(dict.fromkeys(current[key] + parsed(key, words)))


def removed(current: Config, key: str, words: list[str]) -> list[str]:
    rest: list[str] = current[key]
    for word in words:
        spellings = {native(word), os.path.abspath(native(word))}
        kept = [item for item in rest if native(item) not in spellings]
        if kept == rest:
            raise NotFoundError(f"{word!r} is not in {key}. See `ccarchive config get {key}`.")
        rest = kept
    return rest


def set_exclusions(home: Home, patterns: list[str]) -> None:
    save(home, with_value(home, "exclude", patterns)[1])


def with_value(home: Home, key: str, value: object) -> tuple[Config, bytes]:
    """The settings and the file's new content. Comments and line endings stay."""
    import tomlkit  # `config get` would take a third longer with it

    try:
        before = config.read(home)
        document = tomlkit.parse(before.replace("\r\n", "\n"))
        table, _, name = key.rpartition(".")
        if table:
            document.setdefault(table, tomlkit.table())[name] = value
        else:
            document[name] = value
    except (tomlkit.exceptions.TOMLKitError, UnicodeError, TypeError):
        raise BadInputError(config.load(home).problem) from None
    content = tomlkit.dumps(document)
    if "\r\n" in before:
        content = content.replace("\n", "\r\n")
    return config.parse(content, home.config).checked(), content.encode()


def save(home: Home, content: bytes) -> None:
    home.create()
    system.edit_file(home.config, content)


def _typed(key: str, words: list[str]) -> Any:
    default = DEFAULTS[key]
    if isinstance(default, list):
        return _list(key, words)
    word = " ".join(words).strip().lower()
    if isinstance(default, bool):
        return _TRUTH.get(word, word)
    if isinstance(default, int) and re.fullmatch(r"[0-9]{1,9}", word):
        return int(word)
    if isinstance(default, int) and re.fullmatch(r"[0-9]{1,9}\.[0-9]+", word):
        return float(word)
    return word


def _list(key: str, words: list[str]) -> list[Any]:
    items = list(words)
    joined = " ".join(words).strip()
    if joined.startswith("["):
        with suppress(ValueError):
            items = tomllib.loads(f"v = {joined}")["v"]
    items = [item for item in items if item != ""]
    if key == "exclude":
        return list(map(_anchored, items))
    return items


def _anchored(pattern: Any) -> Any:
    """A folder typed relative to here must mean the same folder to a hook that runs elsewhere."""
    if not isinstance(pattern, str) or pattern.startswith("~"):
        return pattern
    if os.path.isdir(native(pattern)) or re.match(r"\.\.?[/\\]", pattern):
        return os.path.abspath(native(pattern))
    return pattern
