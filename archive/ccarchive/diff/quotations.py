"""The user's own words that are worth giving back to a model that has only a summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ccarchive.diff import lost
from ccarchive.diff.digest import Chapter


class Quotation(NamedTuple):
    session: str
    line: int
    time: str | None
    text: str  # verbatim; of a long message, the clauses that matter, joined by " … "
    question: str  # what a short answer answered, in Claude's words
    score: float  # the chance that this is a decision and that the summary lacks it
    position: int  # among all that was said, so sorting by it puts the oldest first


def to_give_back(chapters: Sequence[Chapter], summary: str | None) -> list[Quotation]:
    """The likeliest lost decisions first. With no summary, the likeliest decisions.

    The last chapter is the stretch that `summary` closes; its own summary is not looked at.
    """
    *earlier, last = chapters
    digest = last.digest._replace(summary=summary or "-", kept=[], kept_lines=[])
    losses = lost.losses([*earlier, last._replace(digest=digest)])
    said = [said for chapter in chapters for said in chapter.digest.said]
    positions = {(one.uuid, one.text): position for position, one in enumerate(said)}
    return [
        Quotation(
            session=item.session,
            line=item.said.line,
            time=item.said.time,
            text=item.excerpt,
            question=item.question,
            score=1 / (2 + rank),
            position=positions[item.said.uuid, item.said.text],
        )
        for rank, item in enumerate(losses.decisions)
    ]
