"""Which of Claude Code's history the user has agreed to have imported."""

from __future__ import annotations

from ccarchive.base.home import Home, client_folder
from ccarchive.sessions.rules import policy_file
from ccarchive.sessions.rules.policy_file import Coverage


def here(scope: str, project: str = "") -> Coverage:
    """One project, or all, in the folder of Claude Code that this process sees."""
    return Coverage(scope, client_folder(), project)


def cover(home: Home, coverage: Coverage, repair: bool = False) -> bool:
    """True if it covers history that nothing covered before."""
    if coverage in policy_file.load(home).coverage:
        return False
    with policy_file.editing(home, afresh_if_damaged=repair) as known:
        before = [c.project for c in known.coverage if c.client == coverage.client]
        if coverage not in known.coverage:
            known.coverage.append(coverage)
    return "" not in before and coverage.project not in before


def uncover(home: Home, gone: list[Coverage]) -> None:
    if set(gone) & set(policy_file.load(home).coverage):
        with policy_file.editing(home) as known:
            known.coverage = [coverage for coverage in known.coverage if coverage not in gone]
