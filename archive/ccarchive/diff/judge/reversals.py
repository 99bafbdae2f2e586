"""Which messages a later one takes back in so many words."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence

from ccarchive.diff.judge import terms
from ccarchive.diff.judge.evidence import Spoken

_NEAREST = 8  # of the later reversals that have a term; this keeps the cost linear
_MOST_CHECKED = 100  # of the likeliest decisions
_OPENING = 480


def reversals(spoken: Sequence[Spoken]) -> dict[int, int]:
    """For the position of each message that no longer stands, that of the one that ended it."""
    later: dict[str, deque[int]] = {}
    found = {}
    weights = sorted((one.reading.weight for one in spoken), reverse=True)
    least = min(weights[:_MOST_CHECKED], default=0)
    for position in reversed(range(len(spoken))):
        one = spoken[position]
        if later and one.reading.weight >= least:
            clauses = one.reading.rules or one.reading.clauses
            enders = [_ender(one.text_of([span]), later, spoken) for span in clauses]
            if enders and all(enders):
                found[position] = max(enders)
        if one.reading.reverses:
            for term in terms.terms(one.prose[:_OPENING]):
                later.setdefault(term, deque(maxlen=_NEAREST)).append(position)
    return found


def _ender(clause: str, later: dict[str, deque[int]], spoken: Sequence[Spoken]) -> int:
    """It must share half the clause's terms, and two of them unless it is a rule in its place.

    0 if there is none: the first message ends nothing.
    """
    own = terms.terms(clause)
    shared: Counter[int] = Counter()
    for term in sorted(own):
        shared.update(later.get(term, ()))
    for position, count in shared.most_common():
        replaces = bool(spoken[position].reading.rules) and len(own) > 1
        if count >= len(own) / 2 and (count > 1 or replaces):
            return position
    return 0
