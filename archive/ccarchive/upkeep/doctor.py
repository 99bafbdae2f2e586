"""Is everything that should be archived being archived?"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

import humanize

from ccarchive.base import config, health, times
from ccarchive.base import home as homes
from ccarchive.base.errors import ArchiveError, explain
from ccarchive.base.home import Home
from ccarchive.base.text import count
from ccarchive.claude import settings, wiring
from ccarchive.claude.settings import Settings
from ccarchive.sessions import policy
from ccarchive.sessions.sweep import Sweep
from ccarchive.store import branches

OK, NOTE, PROBLEM = "ok", "note", "problem"


class Finding(NamedTuple):
    level: str
    topic: str
    text: str


def examine(home: Home, folder: str) -> list[Finding]:
    findings = []
    for topic, check in (("hooks", _hooks), ("activity", _activity), ("archive", _archive)):
        try:
            for level, text in check(home, folder):
                findings.append(Finding(level, topic, text))
        except (ArchiveError, OSError) as error:
            findings.append(Finding(PROBLEM, topic, explain(error)))
    return findings


def _hooks(home: Home, folder: str) -> Iterator[tuple[str, str]]:
    paths = {settings.path_of(scope, folder): scope for scope in reversed(wiring.SCOPES)}
    files = {scope: Settings(path) for path, scope in paths.items()}
    commands = {scope: file.our_commands() for scope, file in files.items()}
    places = [scope for scope, found in commands.items() if found.keys() & wiring.ARCHIVING.keys()]
    for scope in places:
        repair = f"Run `ccarchive install --scope {scope}`."
        missing = [event for event in wiring.ARCHIVING if event not in commands[scope]]
        repeated = [event for event, lines in commands[scope].items() if len(lines) > 1]
        failure = _failure_of(next(iter(commands[scope].values()))[0], home)
        if missing or repeated:
            fault = (
                f"{', '.join(missing)} missing" if missing else f"{', '.join(repeated)} repeated"
            )
            yield PROBLEM, f"{fault} in {files[scope].path}. {repair}"
        elif failure:
            yield PROBLEM, f"The hooks in {files[scope].path} {failure}. {repair}"
        else:
            yield OK, f"Installed and runnable in {files[scope].path}"
    if any(file.enables_plugin() for file in files.values()):
        places.append("plugin")
        failure = _failure_of(wiring.command("plugin", "PreCompact"), home)
        yield (
            (PROBLEM, f"The plugin's hooks {failure}.")
            if failure
            else (OK, "The plugin is enabled")
        )
    if not places:
        yield (
            PROBLEM,
            "Not installed, so nothing is archived automatically. Run `ccarchive install`.",
        )
    if len(places) > 1:
        yield (
            NOTE,
            f"Installed more than once ({', '.join(places)}). Nothing is stored twice, "
            "but one is enough.",
        )
    for file in files.values():
        if file.values.get("disableAllHooks"):
            yield PROBLEM, f"disableAllHooks is set in {file.path}, so no hook runs. Remove it."
    current = config.load(home).checked()
    if missing := [
        event for event in wiring.feature_events(current) if event not in commands["user"]
    ]:
        yield PROBLEM, f"config.toml needs hooks for {', '.join(missing)}. Run `ccarchive install`."


def _failure_of(command: str, home: Home) -> str:
    if "ccarchive-hook" in command.split():
        entry = shutil.which("ccarchive-hook")
        if entry is None:
            return "cannot find ccarchive-hook on PATH"
        trial, place = [entry], homes.advertised() or home.root
    else:
        words = shlex.split(command)
        module = words.index("ccarchive.hook")
        trial, place = words[: module + 1], "".join(words[module + 2 : module + 3])
    try:
        result = subprocess.run([*trial, "--check"], capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"do not start: {error}"
    if result.returncode:
        return "do not start: " + result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return "" if place == home.root else f"were set up for {place}, but this shell uses {home.root}"


def _activity(home: Home, folder: str) -> Iterator[tuple[str, str]]:
    success, error, miss = (
        health.last_success(home),
        health.last_error(home),
        health.last_miss(home),
    )
    yield (
        (OK, f"Last success {times.friendly(success.time)}")
        if success
        else (NOTE, "No hook has run yet")
    )
    if error:
        current = not success or error.time > success.time
        text = f"Last error {times.friendly(error.time)}, in {error.event}: {error.reason}"
        yield PROBLEM if current else NOTE, text
    else:
        yield OK, "No errors"
    if miss:
        yield NOTE, f"Last miss {times.friendly(miss.time)}: {miss.reason}"


def _archive(home: Home, folder: str) -> Iterator[tuple[str, str]]:
    sweep = Sweep(home, also=policy.here("all", ""))
    if os.path.isdir(home.root):
        health.probe(home)
    sessions = {entry.session: entry for entry in sweep.entries}
    held = sum(entry.size for entry in sessions.values())
    stored = sum(
        os.path.getsize(os.path.join(top, name))
        for top, _, names in os.walk(home.repository)
        for name in names
    )
    saving = f" ({1 - stored / held:.0%} saved)" if held > stored else ""
    sizes = f"{humanize.naturalsize(held)} stored in {humanize.naturalsize(stored)}{saving}"
    amount = (
        f"{count(len(sessions), 'session')}, {sizes}," if sessions else "Nothing is archived yet"
    )
    yield OK, f"{amount} in {home.root}"
    for entry in sweep.entries:
        if entry.damage:
            yield PROBLEM, f"Session {entry.session}: {entry.damage}. Run `ccarchive verify`."
    for branch in branches.of_kind(home.repository, branches.DAMAGED):
        yield (
            PROBLEM,
            (f"Session {branch.key} has damaged history set aside. Run `ccarchive verify`."),
        )
    waiting = sweep.unarchived()
    if waiting:
        yield (
            NOTE,
            f"{count(len(waiting), 'session')} not yet archived. Run `ccarchive snapshot --all`.",
        )
    else:
        yield OK, "No session is waiting to be archived"
