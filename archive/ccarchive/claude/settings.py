"""Editing Claude Code's settings files without disturbing what else they hold."""

from __future__ import annotations

import codecs
import json
import os
import re
import sys
from typing import Any

from ccarchive.base import projects, system
from ccarchive.base.errors import BadInputError
from ccarchive.base.home import client_folder
from ccarchive.claude import wiring

_CLEANUP_DAYS = 30.0
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def path_of(scope: str, folder: str) -> str:
    if scope == "user":
        return os.path.join(client_folder(), "settings.json")
    name = "settings.local.json"
    if scope == "project":
        name = "settings.json"
    return os.path.join(projects.checkout(folder), ".claude", name)


def managed_paths() -> list[str]:
    """The files of an administrator's settings: on this machine, and as fetched from a server."""
    folder = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
    parts = system.listing(os.path.join(folder, "managed-settings.d"))
    return [
        os.path.join(folder, "managed-settings.json"),
        *sorted(part.path for part in parts if part.name.endswith(".json")),
        os.path.join(client_folder(), "remote-settings.json"),
    ]


def values_in(path: str) -> dict[str, Any]:
    """Nothing if the file cannot be read."""
    try:
        return Settings(path).values
    except (BadInputError, OSError):
        return {}


def cleanup_days(launch: str) -> float:
    """The shortest time for which any settings file has Claude Code keep a session's files.

    A longer time in one project's settings protects nothing, as a start in any other project
    cleans up all of them."""
    days = _CLEANUP_DAYS
    for path in (path_of("user", launch), *managed_paths()):
        days = _days_in(path, days)
    for scope in ("project", "local"):
        days = min(days, _days_in(path_of(scope, launch), days))
    return days


def _days_in(path: str, default: float) -> float:
    days = str(values_in(path).get("cleanupPeriodDays"))
    if re.fullmatch(r"[0-9]{1,20}(\.[0-9]+)?", days):
        return float(days)
    return default


def enables_plugin(values: dict[str, Any]) -> bool:
    plugins = values.get("enabledPlugins")
    if not isinstance(plugins, dict):
        return False
    return any(name.startswith("ccarchive@") and enabled for name, enabled in plugins.items())


def mentions_us(path: str) -> bool:
    try:
        return bool(Settings(path).our_commands())
    except (BadInputError, OSError):
        return False


class Settings:
    def __init__(self, path: str) -> None:
        self.path = path
        try:
            self._raw = system.read_file(path)
        except (FileNotFoundError, NotADirectoryError):
            self._raw = b""
        self.values = self._parse()
        self._original = self._parse()

    @property
    def changed(self) -> bool:
        return self.values != self._original

    def our_commands(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for event, groups in self.values.get("hooks", {}).items():
            for group in groups:
                for hook in filter(wiring.is_ours, _hooks_in(group)):
                    found.setdefault(event, []).append(hook["command"])
        return found

    def set_our_hooks(self, wanted: dict[str, Any]) -> None:
        """Make `wanted`, a group per event, the only hooks of ours."""
        present, hooks = self.our_commands(), self.values.get("hooks", {})
        for event in dict.fromkeys([*present, *wanted]):
            groups = hooks.get(event, [])
            if len(present.get(event, [])) == 1 and wanted.get(event) in groups:
                continue
            hooks[event] = _without_ours(groups)
            if event in wanted:
                hooks[event].append(wanted[event])
            if not hooks[event]:
                del hooks[event]
        if hooks:
            self.values["hooks"] = hooks
        elif present:
            del self.values["hooks"]

    def save(self) -> None:
        if not self.changed:
            return
        indent = "  "
        indented = re.search(rb"\n([ \t]+)\S", self._raw)
        if indented:
            indent = indented[1].decode()
        content = json.dumps(self.values, indent=indent, ensure_ascii=False)
        data = (content + "\n").encode(errors="backslashreplace")
        if b"\r\n" in self._raw:
            data = data.replace(b"\n", b"\r\n")
        if self._raw.startswith(codecs.BOM_UTF8):
            data = codecs.BOM_UTF8 + data
        system.edit_file(self.path, data)

    def _parse(self) -> dict[str, Any]:
        try:
            values = json.loads(
                self._raw.decode("utf-8-sig").rstrip() or "{}", object_pairs_hook=self._unique
            )
        except json.JSONDecodeError as error:
            position = f"line {error.lineno}, column {error.colno}"
            raise self._invalid(f"is not valid JSON: {error.msg} at {position}") from None
        except UnicodeError:
            raise self._invalid("is not saved as UTF-8") from None
        except (RecursionError, ValueError):
            raise self._invalid("holds a value too deep or too long to read") from None
        if not isinstance(values, dict):
            raise self._invalid("must hold a JSON object")
        hooks = values.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(g, list) for g in hooks.values()):
            raise self._invalid('must have "hooks" as an object with a list for each event')
        return values

    def _unique(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Writing the file back would silently drop the first of two values."""
        found: dict[str, Any] = {}
        for name, value in pairs:
            if found.setdefault(name, value) is not value and found[name] != value:
                raise self._invalid(f"has {name!r} twice, with different values")
        return found

    def _invalid(self, complaint: str) -> BadInputError:
        return BadInputError(
            f"{self.path} {complaint}. It was left alone; correct it and try again."
        )


def _hooks_in(group: object) -> list[Any]:
    if isinstance(group, dict) and isinstance(group.get("hooks"), list):
        return list(group["hooks"])
    return []


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        others = [hook for hook in _hooks_in(group) if not wiring.is_ours(hook)]
        if len(others) == len(_hooks_in(group)):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept
