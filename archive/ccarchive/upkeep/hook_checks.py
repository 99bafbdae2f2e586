"""Will Claude Code, started in this folder, run hooks that work?"""

from __future__ import annotations

import os
from collections.abc import Iterator

from ccarchive.base import config
from ccarchive.base.home import Home
from ccarchive.base.system import comparable
from ccarchive.claude import extensions, settings, trial, wiring
from ccarchive.claude.settings import Settings
from ccarchive.upkeep.findings import NOTE, OK, PROBLEM, Remark

_PLUGIN = "plugin"
_ESSENTIAL = ("SessionStart", "PreCompact", "PostCompact", "SessionEnd")


def examine(home: Home, folder: str) -> Iterator[Remark]:
    files = files_by_scope(folder)
    places = installed_in(files)
    blocked = list(obstacles(folder))
    yield from blocked
    can_run = all(level != PROBLEM for level, _ in blocked)
    for scope in places:
        if scope == _PLUGIN:
            yield from _plugin(home, can_run)
        else:
            yield from _settings_file(home, scope, files[scope], can_run)
    if not places:
        yield from _not_installed(files["user"])
    if len(places) > 1:
        listed = ", ".join(places)
        yield (
            NOTE,
            f"Installed more than once ({listed}). Nothing is stored twice, but one is enough.",
        )
    needed = wiring.feature_events(config.load(home).checked())
    missing = [event for event in needed if event not in files["user"].our_commands()]
    if missing and places:
        yield PROBLEM, f"config.toml needs hooks for {', '.join(missing)}. Run `ccarchive install`."


def files_by_scope(folder: str) -> dict[str, Settings]:
    """In the user's home folder, the project's settings are the user's."""
    paths = {settings.path_of(scope, folder): scope for scope in reversed(wiring.SCOPES)}
    return {scope: Settings(path) for path, scope in paths.items()}


def installed_in(files: dict[str, Settings]) -> list[str]:
    places = []
    for scope, file in files.items():
        if file.our_commands().keys() & wiring.ARCHIVING.keys():
            places.append(scope)
    if any(settings.enables_plugin(file.values) for file in files.values()):
        places.append(_PLUGIN)
    return places


def obstacles(folder: str, adding: str = "") -> Iterator[Remark]:
    """What keeps hooks that are installed, or that are being added, from running or archiving."""
    files = files_by_scope(folder)
    for file in files.values():
        if file.values.get("disableAllHooks"):
            yield PROBLEM, f"disableAllHooks is set in {file.path}, so no hook runs. Remove it."
    yield from _managed()
    if settings.cleanup_days(folder) == 0:
        yield (
            PROBLEM,
            "cleanupPeriodDays is 0 in Claude Code's settings. Older versions then write no "
            "transcript, so nothing can be archived, and newer ones reject it. Use 1 or more.",
        )
    active = {scope for scope in [*installed_in(files), adding] if scope not in ("", _PLUGIN)}
    active.update(scope for scope, file in files.items() if settings.enables_plugin(file.values))
    if active != {"project"}:
        return
    top = os.path.dirname(os.path.dirname(files["project"].path))
    rule = f"Claude Code reads {files['project'].path} only when it is started in {top}"
    way_out = "To cover every folder of the project, also run `ccarchive install --scope local`."
    if os.path.realpath(folder) == top:
        yield NOTE, f"{rule}, and not in a subfolder. {way_out}"
    else:
        yield PROBLEM, f"No hook runs in this folder: {rule}. {way_out}"


def _managed() -> Iterator[Remark]:
    by_path = {path: settings.values_in(path) for path in settings.managed_paths()}
    enabled = any(settings.enables_plugin(values) for values in by_path.values())
    for path, values in by_path.items():
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if values.get(key) and (key == "disableAllHooks" or not enabled):
                yield (
                    PROBLEM,
                    f"Your administrator has set {key} in {path}, so Claude Code runs none of "
                    "your hooks. Ask for ccarchive's hooks to be allowed there. Until then, run "
                    "`ccarchive snapshot --all` every day, for example from a scheduler.",
                )


def _not_installed(user: Settings) -> Iterator[Remark]:
    yield PROBLEM, "Not installed, so nothing is archived automatically. Run `ccarchive install`."
    left = list(user.our_commands())
    if left:
        yield (
            PROBLEM,
            f"ccarchive's hooks for {', '.join(left)} were left behind in {user.path}. "
            "`ccarchive uninstall` removes them.",
        )


def _plugin(home: Home, can_run: bool) -> Iterator[Remark]:
    failure = _failure_of(wiring.command(_PLUGIN, "PreCompact"), home)
    if failure:
        yield PROBLEM, f"The plugin's hooks {failure}."
    elif can_run:
        yield OK, "The plugin is enabled"


def _settings_file(home: Home, scope: str, file: Settings, can_run: bool) -> Iterator[Remark]:
    repair = f"Run `ccarchive install --scope {scope}`."
    commands = file.our_commands()
    missing = [event for event in _ESSENTIAL if event not in commands]
    repeated = [event for event, lines in commands.items() if len(lines) > 1]
    if missing:
        yield PROBLEM, f"{', '.join(missing)} missing in {file.path}. {repair}"
        return
    if repeated:
        yield PROBLEM, f"{', '.join(repeated)} repeated in {file.path}. {repair}"
        return
    for line in dict.fromkeys(commands[event][0] for event in _ESSENTIAL):
        failure = _failure_of(line, home)
        if failure:
            yield PROBLEM, f"The hooks in {file.path} {failure}. {repair}"
            return
    if can_run:
        yield OK, f"Installed and runnable in {file.path}"
    folder = os.path.dirname(file.path)
    lacks_commands = any(map(_is_absent, extensions.for_install(folder, scope).to_write))
    if lacks_commands or wiring.ARCHIVING.keys() - commands.keys():
        yield NOTE, f"An older ccarchive installed them, so some features are missing. {repair}"


def _failure_of(line: str, home: Home) -> str:
    tried = trial.run(line)
    if tried.failure:
        return f"do not start: {tried.failure.rstrip('.')}"
    if tried.by_fallback:
        return "name a Python that is gone, and work only while ccarchive-hook is on PATH"
    if _spelling(tried.home) != _spelling(home.root):
        return f"were set up for {tried.home}, but this shell uses {home.root}"
    return ""


def _is_absent(path: str) -> bool:
    return not os.path.exists(path)


def _spelling(folder: str) -> str:
    return comparable(os.path.realpath(folder))
