"""Everything the user has said that neither the summary nor the kept messages convey."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ccarchive.diff.digest import Chapter, Said
from ccarchive.diff.judge import decisions, terms
from ccarchive.diff.judge.summary import Summary, Verdict
from ccarchive.diff.judge.terms import Span

# How much of a clause one passage must hold. A summary retells its own stretch of the session in
# its own words, while a likeness to something said before an earlier summary is mostly chance.
RECENT_SHARE, EARLIER_SHARE = 0.35, 0.5
_BINDING_SHARE, _TRACE_SHARE = 0.5, 0.25
_JUDGED_LENGTH = 6000  # beyond this a prompt is pasted material, and only its ends are read
_PASTE_END = _QUOTED_WHOLE = 600


class Lost(NamedTuple):
    said: Said
    missing: list[Span]
    decision: bool
    question: str
    session: str
    went_at: int

    @property
    def excerpt(self) -> str:
        """Verbatim: the whole message, or of a long one the clauses that matter."""
        return excerpt(self.said.text, self.missing)

    @classmethod
    def from_json(cls, row: Any) -> Lost:
        return cls(Said(*row[0]), [tuple(span) for span in row[1]], *row[2:])


class Losses(NamedTuple):
    lost: list[Lost]  # most important first
    undecidable: list[Said]
    said: int

    @property
    def decisions(self) -> list[Lost]:
        return [item for item in self.lost if item.decision]

    @property
    def unchecked_rules(self) -> list[Said]:
        """What reads like a decision, but cannot be compared with the summary."""
        return [s for s in self.undecidable if decisions.states_rule(s.text[:_QUOTED_WHOLE])]

    @classmethod
    def from_json(cls, row: Any) -> Losses:
        return cls(list(map(Lost.from_json, row[0])), [Said(*said) for said in row[1]], row[2])


def losses(chapters: Sequence[Chapter]) -> Losses:
    """What the last chapter's compaction leaves the model without."""

    @cache
    def summary(index: int) -> Summary:
        return Summary(chapters[index].digest)

    def judged(said: Said, first: int, index: int) -> tuple[Verdict, list[Span]]:
        return judge(said, summary(index), RECENT_SHARE if index == first else EARLIER_SHARE)

    spoken: dict[object, tuple[Said, int]] = {}
    for index, chapter in enumerate(chapters):
        for said in chapter.digest.said:
            if said.route != "plan":  # a plan is in the model's words; it is among the facts
                dialog = said.asked if said.route == "answer" else ""
                spoken.setdefault((said.uuid or said.time, said.text, dialog), (said, index))
    everything = list(spoken.values())
    reversals = decisions.reversals([said for said, _ in everything])
    last = len(chapters) - 1
    if not chapters[last].digest.summary:
        return Losses([], [], len(everything))
    summarised = [index for index in range(last) if chapters[index].digest.summary]
    ranked, undecidable = [], []
    for position, (said, first) in enumerate(everything):
        if first == last and said.line in chapters[last].digest.kept_lines:
            continue
        verdict, missing = judged(said, first, last)
        if verdict is Verdict.UNKNOWN:
            undecidable.append(said)
        elif verdict is Verdict.MISSING:
            went = next(
                (i for i in summarised if i >= first and judged(said, first, i)[0] is verdict), last
            )
            rank = _rank(said, missing, [r for r in reversals if r.position > position])
            question, chapter = decisions.question(said), chapters[first]
            item = Lost(said, missing, rank > 0, question, chapter.session, chapters[went].number)
            ranked.append((-rank, position, item))
    return Losses([item for *_, item in sorted(ranked)], undecidable, len(everything))


def judge(said: Said, summary: Summary, share: float) -> tuple[Verdict, list[Span]]:
    text = said.text
    if summary.quotes(text):
        return Verdict.CONVEYED, []
    language = terms.language(text)
    spans = [span for span in spoken_clauses(text) if terms.terms(text[slice(*span)])]
    subject = decisions.chosen_option(said) or decisions.question(said)
    if subject and sum(len(terms.terms(text[slice(*span)])) for span in spans) < 3:
        # "Go with A" is conveyed if what A stood for is.
        meaning = text if said.route == "answer" and spans else subject
        return summary.judge(meaning, terms.language(meaning), _BINDING_SHARE), [(0, len(text))]
    if not spans:
        return Verdict.MISSING, [(0, len(text))]
    rules = [span for span in spans if decisions.binds(text[slice(*span)])]
    verdicts = {
        span: summary.judge(
            text[slice(*span)], language, _BINDING_SHARE if span in rules else share
        )
        for span in spans
    }
    weight = dict.fromkeys(Verdict, 0)
    for span, verdict in verdicts.items():
        weight[verdict] += len(terms.terms(text[slice(*span)]))
    missing = [span for span in spans if verdicts[span] is Verdict.MISSING]
    pasted = len(text) > _JUDGED_LENGTH
    if any(span in missing for span in rules) and not pasted:
        return Verdict.MISSING, missing
    compared = weight[Verdict.MISSING] + weight[Verdict.CONVEYED]
    if weight[Verdict.MISSING] > weight[Verdict.CONVEYED] and not summary.abridges(
        " ".join(text[a:b] for a, b in spans)
    ):
        return Verdict.MISSING, missing
    wishes = [span for span in missing if decisions.states_rule(text[slice(*span)])]
    # A half-quoted prompt: its other half is gone if the summary has hardly a word of it.
    if not pasted and any(
        summary.judge(text[slice(*s)], language, _TRACE_SHARE) is Verdict.MISSING for s in wishes
    ):
        return Verdict.MISSING, missing
    unknown_rule = any(verdicts[span] is Verdict.UNKNOWN for span in rules)
    if unknown_rule or weight[Verdict.UNKNOWN] > compared:
        return Verdict.UNKNOWN, []
    return Verdict.CONVEYED, []


def excerpt(text: str, spans: list[Span]) -> str:
    if len(text) <= _QUOTED_WHOLE:
        return text
    clauses = [text[start:end] for start, end in spans]
    return " … ".join(list(filter(decisions.states_rule, clauses)) or clauses[:3])


def standing(everything: list[Said]) -> list[tuple[Said, list[Span]]]:
    """The decisions still in force, whatever became of them in summaries."""
    reversals = decisions.reversals(everything)
    found = [(said, spoken_clauses(said.text)) for said in everything]
    return [
        (said, spans)
        for position, (said, spans) in enumerate(found)
        if said.route != "plan"
        and _rank(said, spans, [r for r in reversals if r.position > position])
    ]


def spoken_clauses(text: str) -> list[Span]:
    if len(text) <= _JUDGED_LENGTH:
        return terms.clauses(text)
    tail = len(text) - _PASTE_END
    ending = [(tail + start, tail + end) for start, end in terms.clauses(text[tail:])[1:]]
    return terms.clauses(text, _PASTE_END) + ending


def _rank(said: Said, missing: list[Span], later_reversals: list[decisions.Reversal]) -> int:
    """0 for what is no decision, or no longer one."""
    clauses = [said.text[start:end] for start, end in missing]
    standing = [clause for clause in clauses if not decisions.is_reversed(clause, later_reversals)]
    if any(map(decisions.prohibits, standing)):
        return 2
    return int(
        any(map(decisions.states_rule, standing)) or (bool(standing) and decisions.is_choice(said))
    )
