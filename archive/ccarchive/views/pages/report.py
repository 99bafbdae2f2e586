"""All that the page of a compaction shows, with every text whole so that it can be masked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ccarchive.base import times
from ccarchive.diff.findings import Finding
from ccarchive.diff.lost import Lost
from ccarchive.diff.removal import Removal
from ccarchive.sessions.diff import Diff
from ccarchive.sessions.transcript import Transcript
from ccarchive.views import cards, labels
from ccarchive.views.cards import Card
from ccarchive.views.diff import wording
from ccarchive.views.pages.exchanges import Exchange, Exchanges, Source


@dataclass(frozen=True)
class Item:
    """Something that was said and is gone."""

    speaker: str
    text: str
    time: str | None
    line: int
    anchor: str
    question: str = ""
    notes: tuple[str, ...] = ()
    missing: tuple[tuple[int, int], ...] = ()
    length: int = 0  # of the text that `missing` refers to; masking changes it

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The text in order, with whether each piece is a missing clause."""
        position = 0
        if len(self.text) == self.length:
            for start, end in self.missing:
                yield self.text[position:start], False
                yield self.text[start:end], True
                position = end
        yield self.text[position:], False


@dataclass(frozen=True)
class Group:
    title: str
    items: list[Item]
    decisions: bool = False

    def as_text(self) -> str:
        rows = []
        for item in sorted(self.items, key=lambda item: (item.time or "", item.line)):
            if item.question:
                rows.append(f"{times.dated(item.time)}, Claude asked: {item.question}")
            rows.append(f"{times.dated(item.time)}, I said: {item.text}\n")
        return "\n".join(rows)


@dataclass(frozen=True)
class Pointer:
    text: str
    line: int
    anchor: str


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: list[str]
    session: str
    caveats: list[str]
    bars: dict[str, dict[str, int]]  # characters of each kind, before and after
    verdict: str
    groups: list[Group]
    commands: dict[str, str]
    facts: list[tuple[str, list[Pointer]]]
    summary: str
    cards: list[Card]
    fates: dict[int, str]  # by line: kept, sent again or cleared
    decision_lines: list[int]
    exchanges: list[Exchange]

    @property
    def scale(self) -> int:
        return max(1, *(sum(sizes.values()) for sizes in self.bars.values()))

    def note_on(self, card: Card) -> str:
        """A call goes by its result, which is what fills the context."""
        if card.kind == "user" and card.line in self.decision_lines:
            return "decision"
        return self.fates.get((card.outcome or card).line, "")

    def without_images(self) -> Report:
        exchanges = [replace(e, cards=cards.without_images(e.cards)) for e in self.exchanges]
        return replace(self, cards=cards.without_images(self.cards), exchanges=exchanges)


def gather(
    change: Diff, transcript_of: Callable[[str], Transcript | None], commands: dict[str, str]
) -> Report:
    """`transcript_of` finds a session's transcript, as a lost item may lie in an earlier one."""
    before = change.removal.before
    exchanges = Exchanges(change.own, before, transcript_of)
    groups = _groups(change, exchanges)
    return Report(
        title=change.title or change.session,
        subtitle=[*wording.heading(change), *wording.totals(change)],
        session=change.session,
        caveats=list(wording.caveats(change)),
        bars=_bars(change),
        verdict=_verdict(change),
        groups=[group for group in groups if group.items],
        commands=commands,
        facts=_facts(change, exchanges),
        summary=change.removal.summary,
        cards=list(cards.cards(before, transcript_of(change.own))),
        fates=_fates(change.removal),
        decision_lines=[item.line for item in groups[0].items if item.anchor == f"L{item.line}"],
        exchanges=exchanges.gathered(),
    )


def _groups(change: Diff, exchanges: Exchanges) -> list[Group]:
    def items(lost: list[Lost]) -> list[Item]:
        return [_lost_item(item, change, exchanges) for item in lost]

    titles, losses = wording.titles(change), change.losses
    findings = [_finding_item(finding, exchanges) for finding in change.findings]
    return [
        Group(titles.decisions, items(losses.decisions), decisions=True),
        Group(titles.others, items(losses.others)),
        Group(titles.findings, findings),
        Group(titles.unchecked, items(losses.unchecked)),
    ]


def _lost_item(lost: Lost, change: Diff, exchanges: Exchanges) -> Item:
    said, notes = lost.said, []
    if change.was_given_back(lost):
        notes.append("given back")
    if lost.went_at and change.total > 1:
        notes.append(f"went at compaction {lost.went_at}")
    if lost.session != change.own:
        notes.append(f"in session {lost.session[:8]}")
    return Item(
        speaker=labels.KINDS["user"],
        text=said.text,
        time=said.time,
        line=said.line,
        anchor=exchanges.anchor_of(lost.session, Source.of_said(said)),
        question=lost.question,
        notes=tuple(notes),
        missing=tuple(sorted(lost.missing)),
        length=len(said.text),
    )


def _finding_item(finding: Finding, exchanges: Exchanges) -> Item:
    anchor = exchanges.anchor_of(finding.session, Source.of_finding(finding))
    return Item(labels.KINDS["assistant"], finding.text, None, finding.line, anchor)


def _facts(change: Diff, exchanges: Exchanges) -> list[tuple[str, list[Pointer]]]:
    groups = []
    for heading, facts in wording.fact_groups(change):
        pointers = [Pointer(f.text, f.line, exchanges.anchor_of_line(f.line)) for f in facts]
        groups.append((heading, pointers))
    return groups


def _verdict(change: Diff) -> str:
    if change.unavailable or not change.compaction or change.losses.decisions:
        return ""
    return wording.verdict(change)


def _bars(change: Diff) -> dict[str, dict[str, int]]:
    if change.unavailable:
        return {}
    before, after = dict.fromkeys(labels.KINDS, 0), dict.fromkeys(labels.KINDS, 0)
    for record in change.removal.before:
        before[record.kind] += len(record.text)
    for record in change.removal.kept:
        after[record.kind] += len(record.text)
    after["summary"] += len(change.removal.summary)
    return {"Before": before, "After": after}


def _fates(removal: Removal) -> dict[int, str]:
    fates = {record.line: "kept" for record in removal.kept}
    fates |= {record.line: "sent again" for record in removal.resent}
    fates |= {record.line: "cleared" for record in removal.cleared}
    return fates
