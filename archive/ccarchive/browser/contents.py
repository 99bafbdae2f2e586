"""What a session's lists hold. These run in the background, each on a transcript of its own."""

from __future__ import annotations

from functools import partial

from ccarchive import Archive
from ccarchive.base import times
from ccarchive.base.text import count, one_line
from ccarchive.browser import rows
from ccarchive.browser.panes import Spot, Spots
from ccarchive.diff.findings import Finding
from ccarchive.diff.lost import Lost
from ccarchive.search.query import Hit, Query
from ccarchive.sessions.diff import Diff
from ccarchive.sessions.session import Session
from ccarchive.sessions.transcript import Transcript
from ccarchive.views import labels
from ccarchive.views.cards import Card
from ccarchive.views.diff import wording

_MOST_MATCHES = 200
_FITS_A_ROW = 75


def spot_of(card: Card, transcript: Transcript) -> Spot:
    if card.kind == "compaction":
        numbers = [one.number for one in transcript.compactions if one.line == card.line]
        return Spot(card.line, card.text, compaction=min(numbers, default=None))
    if card.tool:
        return Spot(card.last_line, card.words, file=card.tool.path)
    return Spot(card.last_line, card.words)


def compactions(session: Session) -> Spots:
    spots = []
    for compaction in reversed(session.compactions):
        number, size = compaction.number, (compaction.tokens_before, compaction.tokens_after)
        facts = [f"Compaction {number}", compaction.trigger, times.friendly(compaction.time)]
        text = " · ".join(filter(None, [*facts, labels.tokens(*size)]))
        inside = partial(_losses, session, number)
        spots.append(Spot(compaction.line, text, rows.line(text), compaction=number, inside=inside))
    if not spots:
        return Spots("This session has no compaction, so nothing has been removed.", [])
    return Spots(count(len(spots), "compaction"), spots)


def matches(archive: Archive, session: Session, words: str) -> Spots:
    if not words.strip('" '):
        return Spots("Press / to search this session.", [])
    hits = archive.search(Query(words, limit=_MOST_MATCHES), [session])[:_MOST_MATCHES]
    heading = f"{count(len(hits), 'message')} with {one_line(words)}"
    if len(hits) == _MOST_MATCHES:
        heading = f"The first {heading}"
    return Spots(heading, [_hit(hit, session, words) for hit in hits])


def _losses(session: Session, number: int) -> Spots:
    change = session.transcript.diff(number)
    losses, heading = change.losses, wording.verdict(change)
    if losses.decisions:
        heading = f"{wording.titles(change).decisions}: {len(losses.decisions)}."
    spots = [_lost(item, "decision", change) for item in losses.decisions]
    spots += [_lost(item, "you also said", change) for item in losses.others]
    spots += [_finding(finding, change) for finding in change.findings]
    spots += [_lost(item, "cannot be checked", change) for item in losses.unchecked]
    return Spots(" ".join([heading, *wording.caveats(change)]), spots)


def _lost(item: Lost, kind: str, change: Diff) -> Spot:
    said, text = item.said, item.excerpt
    facts = [kind, times.friendly(said.time), f"line {said.line}"]
    if change.was_given_back(item):
        facts.append("given back")
    if item.question:
        facts.append(f"asked: {one_line(item.question)}")
        text = f"{item.question} → {text}"
    headline = said.text
    if item.missing and len(said.text) > _FITS_A_ROW:
        start, end = item.missing[0]
        headline = said.text[start:end]
    return Spot(said.line, text, rows.row(headline, facts), _if_another(item.session, change))


def _finding(finding: Finding, change: Diff) -> Spot:
    row = rows.row(finding.text, ["Claude found", f"line {finding.line}"])
    return Spot(finding.line, finding.text, row, _if_another(finding.session, change))


def _if_another(session: str, change: Diff) -> str:
    if session == change.session:
        return ""
    return session


def _hit(hit: Hit, session: Session, words: str) -> Spot:
    facts = [hit.tool or labels.KINDS[hit.kind], times.friendly(hit.time), f"line {hit.line}"]
    if hit.removed:
        facts.append("removed")
    elsewhere, line = "", hit.line
    if hit.agent != session.agent:
        elsewhere = "/".join(filter(None, [session.id, hit.agent]))
        facts.append(f"in {one_line(hit.agent or 'the main conversation')}")
    row = rows.row(rows.from_match(hit.text, words), facts, words)
    if hit.snapshot:
        return Spot(None, hit.text, row)
    return Spot(line, hit.text, row, elsewhere)
