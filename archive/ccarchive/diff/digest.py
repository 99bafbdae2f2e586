"""The little that later compactions need to know of an earlier one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff.claims import Claim, claims_in
from ccarchive.diff.facts import Fact, Work, work_in
from ccarchive.diff.judge.evidence import Spoken
from ccarchive.diff.judge.model import shipped
from ccarchive.diff.judge.reading import Reading, read
from ccarchive.diff.removal import Removal
from ccarchive.diff.said import Said, said_in


class Digest(NamedTuple):
    said: list[Said]
    readings: list[Reading]  # one for each of `said`
    summary: str
    kept: list[str]  # the talk, as opposed to tool output, that stayed word for word
    kept_lines: list[int]
    uuids: list[str]
    messages: int
    work: Work
    claims: list[Claim]
    plans: list[Fact]


class Chapter(NamedTuple):
    """A compaction's digest, and whose it is: a fork's early history lies in another session."""

    session: str
    number: int
    digest: Digest


def digest(removal: Removal) -> Digest:
    before = removal.before
    said = said_in(before)
    kept = []
    for record in removal.kept:
        if record.kind == "assistant" or record.attachment == "instructions":
            kept.append(record.text)
        kept += [words.text for words in record.said]
        if record.plan:
            kept.append(record.plan)
    return Digest(
        said=said,
        readings=[read(one, shipped()) for one in said],
        summary=removal.summary,
        kept=kept,
        kept_lines=[record.line for record in removal.kept if record.said],
        uuids=[record.uuid for record in removal.segment],
        messages=len(before),
        work=work_in(before),
        claims=claims_in(before),
        plans=[Fact(record.plan, record.line) for record in before if record.plan],
    )


def chapter_of(session: str, said: list[Said]) -> Chapter:
    """For words that come from elsewhere than a transcript, such as a handoff."""
    readings = [read(one, shipped()) for one in said]
    nothing = digest(Removal())
    return Chapter(session, 0, nothing._replace(said=said, readings=readings))


def spoken_in(chapters: Sequence[Chapter]) -> list[Spoken]:
    """Oldest first, and once each, though a compaction may carry a message into the next."""
    found: dict[object, Spoken] = {}
    for index, chapter in enumerate(chapters):
        for said, reading in zip(chapter.digest.said, chapter.digest.readings, strict=True):
            key = (said.uuid or said.time, said.text, "")
            if said.route == "answer":
                # One dialog may ask several questions.
                key = (said.uuid or said.time, said.text, said.asked)
            found.setdefault(key, Spoken(said, reading, index))
    return list(found.values())
