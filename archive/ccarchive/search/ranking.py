"""Which session was that? Sessions ranked by BM25F, with a message as the unit of frequency."""

from __future__ import annotations

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ccarchive.search import database as databases
from ccarchive.search import query as queries
from ccarchive.search import tokens
from ccarchive.search.index import Index
from ccarchive.search.query import Hit, Query
from ccarchive.sessions.catalog import Entry

_WEIGHTS = {"user": 8.0, "summary": 8.0, "assistant": 1.0}
_OTHER_WEIGHT, _TITLE_WEIGHT = 0.15, 10.0
_SATURATION = 5.0
_LENGTH_EFFECT = 0.5
_PARAGRAPH = 300  # characters
_COUNT = """
SELECT branch, kind, ifnull(length(own_words), length) / :paragraph AS size,
    json_group_array(messages.id)
FROM messages JOIN threads ON thread = threads.id
WHERE messages.id IN ({matching}) AND {condition} GROUP BY branch, kind, size
"""


class Match(NamedTuple):
    session: str
    title: str
    time: str  # when it was last active
    hits: int  # messages that hold any of the words
    missing: tuple[str, ...]  # words that it does not hold
    example: Hit | None


class _Presence(NamedTuple):
    """Where one word occurs, by branch."""

    weight: dict[int, float]
    messages: dict[int, dict[int, float]]  # what each adds to the weight


def rank(index: Index, query: Query) -> list[Match]:
    """Best first. A session that lacks a word is listed only above the best that has them all."""
    words = list(dict.fromkeys(query.words))
    if not index.entries:
        return []
    return index.ask(partial(_rank, index, query, words))


def _rank(
    index: Index, query: Query, words: list[str], database: sqlite3.Connection
) -> list[Match]:
    entries = index.branches(database)
    lengths = _lengths(database, entries)
    found = {
        word: _presence(database, entries, lengths, query, tokens.stem(word)) for word in words
    }
    weights = [presence.weight for presence in found.values()]
    weights += [_together(*pair) for pair in pairwise(found.values())]
    scores = _scores(weights, len(entries))
    matches: dict[str, Match] = {}
    has_whole_match = False
    for branch in sorted(scores, key=lambda b: (scores[b], entries[b].active), reverse=True):
        entry = entries[branch]
        held = [word for word in words if branch in found[word].weight]
        missing = tuple(word for word in words if word not in held)
        if entry.session in matches or len(missing) > len(held) or (missing and has_whole_match):
            continue
        has_whole_match = has_whole_match or not missing
        messages = set().union(*(found[word].messages[branch] for word in held))
        held.sort(key=lambda word: len(found[word].weight))
        example = _example(database, branch, query, list(map(tokens.stem, held)))
        matches[entry.session] = Match(
            entry.session, entry.title, entry.active, len(messages), missing, example
        )
        if len(matches) == query.limit:
            break
    return list(matches.values())


def _lengths(database: sqlite3.Connection, entries: dict[int, Entry]) -> dict[int, float]:
    """What each branch's counts are divided by, as a long session holds any word by chance."""
    rows = database.execute("SELECT branch, sum(last - first + 1) FROM blocks GROUP BY branch")
    sizes = {branch: size for branch, size in rows if branch in entries}
    average = sum(sizes.values()) / max(len(sizes), 1)
    return {b: 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * size / average for b, size in sizes.items()}


def _presence(
    database: sqlite3.Connection,
    entries: dict[int, Entry],
    lengths: dict[int, float],
    query: Query,
    word: str,
) -> _Presence:
    weight: dict[int, float] = defaultdict(float)
    messages: dict[int, dict[int, float]] = defaultdict(dict)
    for branch, worth, ids in _holding(database, set(lengths), query, word):
        each = worth / lengths[branch]
        weight[branch] += each * len(ids)
        messages[branch] |= dict.fromkeys(ids, each)
    is_filtered = query.filter.condition != "1"
    is_in = tokens.title_matcher(word)
    for branch, entry in entries.items():
        if (branch in weight or not is_filtered) and is_in(entry.title):
            weight[branch] += _TITLE_WEIGHT
    return _Presence(dict(weight), messages)


def _holding(
    database: sqlite3.Connection, branches: set[int], query: Query, word: str
) -> Iterator[tuple[int, float, list[int]]]:
    """The messages that hold a word, in groups with their branch and what each is worth.

    A long message is worth less: it holds many words that it is not about.
    """
    expression, wanted = tokens.expression([word]), query.filter
    if not expression:
        return
    values = {**wanted.values, "expression": expression, "paragraph": _PARAGRAPH}
    for volume in databases.volumes(database):
        select = _COUNT.format(matching=databases.matching(volume), condition=wanted.condition)
        for branch, kind, paragraphs, ids in database.execute(select, values):
            if branch in branches:
                worth = _WEIGHTS.get(kind, _OTHER_WEIGHT) / math.sqrt(paragraphs + 1)
                yield branch, worth, json.loads(ids)


def _together(first: _Presence, second: _Presence) -> dict[int, float]:
    """Two neighbouring words of the query in one message count as a further, rarer word."""
    weight = {}
    for branch in first.messages.keys() & second.messages.keys():
        shared = first.messages[branch].keys() & second.messages[branch].keys()
        weight[branch] = sum(first.messages[branch][message] for message in shared)
    return weight


def _scores(weights: list[dict[int, float]], sessions: int) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    for by_branch in weights:
        # A word that tool output mentions once does not make a session one of those about it.
        about = sum(min(weight, 1) for weight in by_branch.values())
        rarity = math.log(1 + (sessions + 1) / (about + 0.5))
        for branch, weight in by_branch.items():
            scores[branch] += rarity * weight / (weight + _SATURATION)
    return scores


def _example(
    database: sqlite3.Connection, branch: int, query: Query, rarest_first: list[str]
) -> Hit | None:
    """A message with all of the words if there is one, or else with the rarest."""
    for words in (rarest_first, rarest_first[:1]):
        if hit := next(queries.hits(database, {branch}, query, words), None):
            return hit
    return None
