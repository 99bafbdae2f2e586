"""The past sessions that an import would take, by project, and leaving some of them out."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ccarchive.base import config, config_edit, projects
from ccarchive.base.home import Home, client_folder
from ccarchive.base.patterns import Pattern
from ccarchive.claude import folders, slugs
from ccarchive.sessions import catalog
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy
from ccarchive.sessions.rules.policy_file import Coverage
from ccarchive.sessions.sweeping import rescue
from ccarchive.sessions.sweeping.due import Due
from ccarchive.sessions.sweeping.sweep import Sweep


class Waiting(NamedTuple):
    folder: str
    sessions: int
    size: int
    is_gone: bool
    is_known: bool  # otherwise `folder` is only the name that Claude Code files them under


class Effect(NamedTuple):
    pattern: str
    archived: int
    matches_anything: bool


def waiting(home: Home, coverage: Coverage) -> list[Waiting]:
    """By folder, so that a removed worktree stands near its project."""
    groups: dict[tuple[str, bool], list[Due]] = {}
    for due in Sweep(home, also=coverage, thorough=True).unarchived():
        if due.place and due.place.project.root:
            key = (due.place.project.root, True)
        else:
            key = (slugs.of_transcript(due.path), False)
        groups.setdefault(key, []).append(due)
    found = []
    for (folder, is_known), group in sorted(groups.items()):
        size = sum(due.size for due in group)
        found.append(Waiting(folder, len(group), size, not os.path.isdir(folder), is_known))
    return found


def leave_out(home: Home, chosen: list[Waiting]) -> None:
    """Exclude these projects, and let go of what is held of them."""
    patterns = list(config.load(home).checked()["exclude"])
    for project in chosen:
        if project.is_known:
            patterns.append(project.folder)
        else:
            patterns.append(slugs.pattern_for(project.folder))
    config_edit.set_exclusions(home, list(dict.fromkeys(patterns)))
    exclude_from_now(home, patterns)


def exclude_from_now(home: Home, added: list[str]) -> list[Effect]:
    """After patterns were added: let go of what is held, and note what ties sessions to the
    excluded projects while their worktrees and remotes can still be seen."""
    rescue.let_go_of_excluded(home)
    policy = Policy(home)
    live = []
    for path in folders.transcripts(client_folder()):
        with suppress(OSError):
            live.append(policy.places.of_transcript(path))
    archived = [policy.places.of_entry(entry) for entry in catalog.load(home)]
    lies_under = policy.places.lies_under
    effects = []
    for pattern in map(Pattern, added):
        matched = [place for place in live if lies_under(place, pattern, in_doubt=True)]
        is_folder = pattern.is_absolute and os.path.isdir(pattern.path)
        if is_folder:
            matched.append(Place("", projects.around(pattern.path), ""))
        for place in matched:
            policy.remember(place)
        kept = {place.session for place in archived if lies_under(place, pattern, in_doubt=False)}
        effects.append(Effect(pattern.typed, len(kept), bool(matched or kept)))
    return effects
