"""Putting the hooks into Claude Code's settings, and taking them out."""

from __future__ import annotations

import os
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from ccarchive.base import config, projects
from ccarchive.base.config import Config
from ccarchive.base.errors import ArchiveError, BadInputError
from ccarchive.base.home import Home
from ccarchive.claude import extensions, settings, wiring
from ccarchive.claude.extensions import Changes
from ccarchive.claude.settings import Settings
from ccarchive.sessions.rules import consent
from ccarchive.sessions.rules.policy import Policy
from ccarchive.sessions.rules.policy_file import Coverage
from ccarchive.sessions.sweeping import rescue, risk
from ccarchive.store.repository import Repository


class Plan(NamedTuple):
    files: list[Settings]  # edited in memory; the scope's own comes first
    coverage: Coverage
    folder: str
    commands: Changes  # the slash commands and the skill


class Removal(NamedTuple):
    file: Settings
    commands: Changes
    last_copies: int  # sessions that the cleanup took, which are held but not archived


def plan(home: Home, scope: str, folder: str) -> Plan:
    own = Settings(settings.path_of(scope, folder))
    user_path = settings.path_of("user", folder)
    if scope != "user" and os.path.realpath(own.path) == os.path.realpath(user_path):
        raise BadInputError("This folder's settings are your user settings. Run this in a project.")
    _require_outside_projects(home, folder)
    current = config.load(home).checked()
    commands = extensions.for_install(os.path.dirname(own.path), scope)
    if scope == "user":
        _wire_user(home, own, current, archiving=True)
        return Plan([own], consent.here(scope), folder, commands)
    flags = ""
    if scope == "local":
        flags = isolation()
    own.set_our_hooks(wiring.hooks(scope, wiring.ARCHIVING, home.root, flags))
    coverage = consent.here(scope, projects.around(folder).root)
    return Plan([own, rewired(home, current)], coverage, folder, commands)


def carry_out(home: Home, agreed: Plan) -> int:
    """Returns how many sessions are now held against Claude Code's cleanup."""
    repository = Repository(home)
    repository.create()
    repository.write_scaffolding()
    home.advertise()
    for file in agreed.files:
        file.save()
    extensions.apply(agreed.commands)
    consent.cover(home, agreed.coverage, repair=True)
    limit = risk.deadline(agreed.folder, risk.LATER)
    return rescue.hold(Policy(home), risk.Risk(home, agreed.coverage.client, limit))


def rewired(home: Home, wanted: Config) -> Settings:
    """The user's settings, with exactly the optional hooks that `wanted` needs."""
    user = Settings(settings.path_of("user", ""))
    _wire_user(home, user, wanted, archiving="PreCompact" in user.our_commands())
    return user


def uninstall(home: Home, scope: str, folder: str, dry_run: bool = False) -> Removal:
    own = Settings(settings.path_of(scope, folder))
    own.set_our_hooks({})
    commands = extensions.for_uninstall(os.path.dirname(own.path))
    if _shares_commands(scope, folder):
        commands = Changes({}, [], [])
    if dry_run:
        return Removal(own, commands, 0)
    own.save()
    extensions.apply(commands)
    project = ""
    if scope != "user":
        project = projects.around(folder).root
    consent.uncover(home, [consent.here(scope, project), consent.here("plugin", project)])
    return Removal(own, commands, rescue.let_go_of_uncovered(home))


@cache
def isolation() -> str:
    """The strictest interpreter flags under which the hook starts: -I hides a --user install."""
    for flags in ("-I", "-E -P"):
        trial = [sys.executable, *flags.split(), "-m", "ccarchive.hook", "--check"]
        result = subprocess.run(trial, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if result.returncode == 0:
            return flags
    reason = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise ArchiveError(
        f"The hook does not start under {sys.executable}: {reason}. "
        "Install ccarchive with pipx or into a virtual environment, and try again."
    )


def _shares_commands(scope: str, folder: str) -> bool:
    """A project's two settings files lie in one folder, and so do their slash commands."""
    other = {"project": "local", "local": "project"}.get(scope)
    return other is not None and settings.mentions_us(settings.path_of(other, folder))


def _wire_user(home: Home, user: Settings, wanted: Config, archiving: bool) -> None:
    events = wiring.feature_events(wanted)
    if archiving:
        events = wiring.ARCHIVING | events
    hooks = {}
    if events:
        hooks = wiring.hooks("user", events, home.root, isolation())
    user.set_our_hooks(hooks)


def _require_outside_projects(home: Home, folder: str) -> None:
    top = projects.checkout(folder)
    if os.path.exists(os.path.join(top, ".git")) and projects.checkout(home.root) == top:
        raise BadInputError(
            f"The archive's home, {home.root}, lies inside this git project, one `git add` from "
            "being published. Set CCARCHIVE_HOME to a folder outside it."
        )
