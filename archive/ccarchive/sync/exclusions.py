"""Keeping the `exclude` setting the same on every machine, and applying it to what travels."""

from __future__ import annotations

import os
import re
from typing import TypedDict

from ccarchive.base import config, projects, system
from ccarchive.base.errors import BadInputError
from ccarchive.base.patterns import Pattern
from ccarchive.base.projects import Project
from ccarchive.sessions import catalog
from ccarchive.sessions.rules import travelling
from ccarchive.sessions.rules.places import Place
from ccarchive.sessions.rules.policy import Policy
from ccarchive.sessions.rules.travelling import Aliases
from ccarchive.store import branches, documents, snapshots
from ccarchive.store.branches import POLICY, SESSIONS, Branch
from ccarchive.store.repository import Repository
from ccarchive.sync.kinds import RULES
from ccarchive.sync.report import Report

_KEY = "exclude"
_AGREED = "sync/ccarchive-exclusions"
_USER_FOLDER = r"^(/home|/Users|[A-Za-z]:[/\\]Users)[/\\][^/\\]+"


class Rule(TypedDict):
    """One machine's word on a pattern. The highest version counts; in a tie, exclusion."""

    version: int
    excluded: bool
    patterns: list[str]  # the same folder as another machine may know it
    remotes: list[str]  # of the repositories in it


def merge(repository: Repository, report: Report) -> None:
    """Publish what the user has changed since the last sync, and take on others' changes."""
    home = repository.home
    settings = config.load(home)
    if settings.exclusions_unsure:
        raise BadInputError(f"Sync is paused, as `exclude` cannot be read. {settings.problem}")
    listed: list[str] = settings["exclude"]
    agreed: list[str] = home.load(_AGREED) or []
    if os.path.exists(home.config):  # a lost file must not lift exclusions everywhere
        _publish(repository, listed, agreed)
    excluded = [pattern for pattern, rule in _in_force(repository).items() if rule["excluded"]]
    travelling.save(home, _aliases_of_others(repository, excluded))
    added = [pattern for pattern in excluded if pattern not in listed]
    removed = [pattern for pattern in listed if pattern not in excluded]
    if added or removed:
        from ccarchive.base import config_edit  # late: it would slow every sync by a twentieth

        kept = [pattern for pattern in listed if pattern in excluded]
        config_edit.set_exclusions(home, kept + added)
        report.now_excluded += added
        report.no_longer_excluded += removed
    if excluded != agreed:
        home.save(_AGREED, excluded, durable=True)


def keeps_out(policy: Policy, repository: Repository, branch: Branch, tip: str) -> bool:
    """Whether a line of snapshots, pins or handoffs belongs to an excluded project."""
    if branch.kind in RULES or not policy.config["exclude"]:
        return False
    foreign = branch.origin != repository.origin
    for project, source in _recorded(repository, branch, tip):
        readings = [policy.places.moves.current(project)]
        if foreign:
            readings.append(_under_this_user(project))
        if any(policy.excludes(Place(branch.key, found, source, foreign)) for found in readings):
            return True
    return False


def _recorded(repository: Repository, branch: Branch, tip: str) -> set[tuple[Project, str]]:
    if branch.kind == SESSIONS:
        manifest = next(snapshots.history(repository, branch, tip)).manifest
        return {(Project(**manifest["project"]), manifest["source"])}
    found = set()
    for commit in repository.commits(tip):
        document = documents.read(repository, branch, commit.id)
        row = (document.get("waiting") or document).get("project")
        if row:
            found.add((Project.from_row(row), ""))
    return found


def _under_this_user(project: Project) -> Project:
    user = os.path.expanduser("~")
    root = re.sub(_USER_FOLDER, lambda _: user, project.root)
    launch = re.sub(_USER_FOLDER, lambda _: user, project.launch)
    return Project(root, project.remote, launch)


def _publish(repository: Repository, listed: list[str], agreed: list[str]) -> None:
    in_force = _in_force(repository)
    before = _rules(repository, repository.own(POLICY, _KEY))
    rules = dict(before)
    for pattern in dict.fromkeys(listed + agreed):
        if pattern in in_force and pattern in listed and pattern in agreed:
            continue
        version = 1
        if pattern in in_force:
            version += in_force[pattern]["version"]
        rules[pattern] = Rule(version=version, excluded=pattern in listed, patterns=[], remotes=[])
    for pattern, rule in rules.items():
        if rule["excluded"] and pattern in listed:
            remotes = sorted({*rule["remotes"], *_remotes_under(repository, Pattern(pattern))})
            rules[pattern] = {**rule, "patterns": _other_spellings(pattern), "remotes": remotes}
    if rules != before:
        with repository.writing(_KEY):
            documents.write(repository, POLICY, _KEY, {"rules": rules})


def _other_spellings(pattern: str) -> list[str]:
    """Another machine has another user's folder, yet may hold transcripts copied from this one."""
    user = os.path.expanduser("~")
    if pattern.startswith("~"):
        return [os.path.expanduser(pattern)]
    if pattern.startswith(user + os.sep):
        return ["~" + pattern.removeprefix(user).replace(os.sep, "/")]
    return []


def _remotes_under(repository: Repository, pattern: Pattern) -> set[str]:
    known = [entry.project for entry in catalog.load(repository.home) if not entry.foreign]
    known += Policy(repository.home).excluded_projects
    if pattern.is_absolute and os.access(pattern.path, os.R_OK):
        below = [entry.path for entry in system.listing(pattern.path) if entry.is_dir()]
        known += map(projects.around, [pattern.path, *below])
    return {
        project.remote for project in set(known) if project.remote and pattern.holds(project.root)
    }


def _in_force(repository: Repository) -> dict[str, Rule]:
    found: dict[str, Rule] = {}
    for branch in branches.with_key(repository.root, POLICY, _KEY):
        for pattern, rule in _rules(repository, branch).items():
            found[pattern] = max(found.get(pattern, rule), rule, key=_weight)
    return found


def _weight(rule: Rule) -> tuple[int, bool]:
    return rule["version"], rule["excluded"]


def _aliases_of_others(repository: Repository, excluded: list[str]) -> dict[str, Aliases]:
    """Not this machine's own: a second clone here, outside the excluded folder, is archived."""
    found: dict[str, Aliases] = {}
    for branch in branches.with_key(repository.root, POLICY, _KEY):
        if branch.origin == repository.origin:
            continue
        for pattern, rule in _rules(repository, branch).items():
            if pattern in excluded:
                aliases = found.setdefault(pattern, Aliases([], []))
                aliases.patterns.extend(rule["patterns"])
                aliases.remotes.extend(rule["remotes"])
    return found


def _rules(repository: Repository, branch: Branch) -> dict[str, Rule]:
    rules: dict[str, Rule] = documents.read(repository, branch).get("rules", {})
    return rules
