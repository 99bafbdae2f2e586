"""What Claude had established, in a reply or an earlier summary, that a summary lacks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff.claims import FIGURE, TICKET, Claim
from ccarchive.diff.digest import Chapter
from ccarchive.diff.judge import terms
from ccarchive.diff.judge.summary import Summary

_MOST_COMPARED, _MOST = 200, 20
_HELD = 0.5
_SAME = 0.6  # the share of its terms from which a sentence repeats another
_FADING = 0.9  # with each compaction since


class Finding(NamedTuple):
    session: str
    line: int
    text: str
    kind: str  # cause, disproved, rejected, ticket or figure
    score: float  # for ranking only; it is no probability


def findings(
    chapters: Sequence[Chapter], summary: str | None, kept: Sequence[str] = ()
) -> list[Finding]:
    """The most important first. With no summary, all that was established."""
    held_against = Summary(summary or "", kept)
    candidates = []
    for age, chapter in enumerate(reversed(chapters)):
        for claim in chapter.digest.claims:
            candidates.append((claim.weight * _FADING**age, chapter.session, claim))
    found = []
    for weight, session, claim in sorted(candidates, reverse=True)[:_MOST_COMPARED]:
        share = _share_held(claim, held_against)
        if share < _HELD:
            score = round(weight * (1 - share), 3)
            found.append(Finding(session, claim.line, claim.text, claim.kind, score))
    return _distinct(sorted(found, key=lambda finding: -finding.score))


def _share_held(claim: Claim, summary: Summary) -> float:
    """A ticket or a figure is its number; anything else is its words."""
    numbers = _numbers(claim.text, claim.kind)
    if numbers:
        return float(summary.has_all(numbers))
    share = summary.passage_share(terms.terms(claim.text))
    return max(share, summary.quoted_share(claim.text), summary.pair_share(claim.text))


def _numbers(text: str, kind: str) -> set[str]:
    if kind == "ticket":
        return {"".join(groups) for groups in re.findall(TICKET, text)}
    if kind == "figure":
        return terms.terms(" ".join(re.findall(FIGURE, text)))
    return set()


def _distinct(ranked: list[Finding]) -> list[Finding]:
    chosen: list[Finding] = []
    seen: list[set[str]] = []
    for finding in ranked:
        own = _numbers(finding.text, finding.kind) or terms.terms(finding.text)
        if not any(len(own & other) >= _SAME * len(own) for other in seen):
            chosen.append(finding)
            seen.append(terms.terms(finding.text))
        if len(chosen) == _MOST:
            break
    return chosen
