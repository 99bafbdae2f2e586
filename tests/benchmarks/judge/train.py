"""Fit the judge to the labelled sessions, and write its weights into the package.

python -m tests.benchmarks.judge.train FOLDER
"""

import json
import statistics
import sys
from array import array
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ccarchive.diff.digest import spoken_in
from ccarchive.diff.judge import model as models
from ccarchive.diff.judge import prose, wording
from ccarchive.diff.judge.evidence import Comparison
from ccarchive.diff.judge.model import Model, Thresholds
from ccarchive.diff.judge.reading import read
from ccarchive.diff.judge.summary import Summary
from ccarchive.diff.judge.verdicts import standing_weights, verdict
from ccarchive.diff.quotations import to_give_back
from ccarchive.diff.said import Said
from tests.benchmarks.judge import data

INNER_FOLDS = 4
# (recall, precision) that each threshold aims at.
LOST_TARGET, DECISION_TARGET = (0.85, 0.65), (0.50, 0.40)
MEDIAN_LIKELY = 450  # characters of likely quotations; less likely ones may add as many again
BLIND_RECALL = 0.97
_OPEN = Thresholds(0, 0, 0, 0)


@dataclass(frozen=True)
class Example:
    wording: dict
    ngrams: list
    evidence: dict | None
    label: data.Label


def train(sessions):
    """Thresholds come from scores by models that have not seen the session's owner."""
    scored, offered = [], []
    for held_out, rest in folds(sessions, INNER_FOLDS):
        model = fit(rest)
        for session in held_out:
            session = read_by(model, session)
            scored += _scores(session, model)
            offered.append(to_give_back(session.chapters, summary_of(session), model))
    weights, chances, scores, labels = zip(*scored, strict=True)
    decisions = [weight for weight, label in zip(weights, labels, strict=True) if label.decision]
    thresholds = Thresholds(
        lost=_nearest(LOST_TARGET, chances, [label.lost for label in labels]),
        decision=_nearest(DECISION_TARGET, scores, [x.lost and x.decision for x in labels]),
        give_back=_lowest_that_fits(offered),
        give_back_blind=round(float(numpy.quantile(decisions, 1 - BLIND_RECALL)), 4),
    )
    return fit(sessions)._replace(thresholds=thresholds)


def folds(sessions, number):
    """(held out, the rest), with all of an owner's sessions on one side."""
    owners = {}
    for session in sessions:
        owners.setdefault(session.owner, []).append(session)
    parts = [[] for _ in range(number)]
    for owned in sorted(owners.values(), key=_size, reverse=True):
        min(parts, key=_size).extend(owned)
    for part in parts:
        names = {session.name for session in part}
        yield part, [session for session in sessions if session.name not in names]


def read_by(model, session):
    """Digests hold what the shipped model made of each message; these hold what `model` does."""
    chapters = []
    for chapter in session.chapters:
        readings = [read(said, model) for said in chapter.digest.said]
        chapters.append(chapter._replace(digest=chapter.digest._replace(readings=readings)))
    return replace(session, chapters=chapters)


def summary_of(session):
    return session.chapters[-1].digest.summary


def length(quotations):
    return sum(quotation.length for quotation in quotations)


def _size(sessions):
    return sum(len(session.labels) for session in sessions)


def _comparison(session):
    digest = session.chapters[-1].digest
    summary = Summary(digest.summary, digest.kept)
    return Comparison(spoken_in(session.chapters), summary, len(session.chapters) - 1)


def _labelled(session, comparison):
    for position, one in enumerate(comparison.spoken):
        if one.said.line in session.labels:
            yield position, session.labels[one.said.line]


def _scores(session, model):
    comparison = _comparison(session)
    weights = standing_weights(comparison.spoken)
    for position, label in _labelled(session, comparison):
        found = verdict(comparison, position, weights[position], model)
        yield weights[position], found.lost, found.score, label


def _nearest(target, scores, truths):
    """The threshold at which recall and precision stand equally well against their targets."""
    ranked = sorted(zip(scores, truths, strict=True), reverse=True)
    hits = numpy.cumsum([truth for _, truth in ranked])
    recall = hits / hits[-1] / target[0]
    precision = hits / numpy.arange(1, len(hits) + 1) / target[1]
    return round(ranked[numpy.minimum(recall, precision).argmax()][0], 4)


def _lowest_that_fits(offered):
    threshold = 0.0005
    while True:
        sizes = [length(q for q in quotations if q.score >= threshold) for quotations in offered]
        if statistics.median(sizes) <= MEDIAN_LIKELY:
            return round(threshold, 4)
        threshold *= 1.2


_examples_by_session = {}


def _examples(session):
    if session.name not in _examples_by_session:
        comparison = _comparison(session)
        examples = []
        for position, label in _labelled(session, comparison):
            evidence = comparison.evidence(position).features | {"decision": label.decision}
            examples.append(Example(*_wording(comparison.spoken[position].said), evidence, label))
        _examples_by_session[session.name] = examples
    return _examples_by_session[session.name]


@cache
def _invented():
    """They teach the wording of languages that the sessions lack, and are never scored."""
    examples = []
    for row in data.table("invented.tsv"):
        said = Said(0, "", None, "prompt", row["text"], row["asked"])
        features, ngrams = _wording(said)
        del features["then only talks"]  # nothing follows an invented message
        label = data.Label(row["weight"] != "passing", lost=False, typed=True)
        examples.append(Example(features | {"invented": 1}, ngrams, None, label))
    return examples


def _wording(said):
    clauses = [said.text[start:end] for start, end in prose.spoken_clauses(said.text)]
    return wording.features(said, clauses), wording.ngrams(said, clauses)


def fit(sessions):
    real = [example for session in sessions for example in _examples(session)]
    everything = real + _invented()
    decision, ngrams = _regression(
        [example.wording for example in everything],
        [example.ngrams for example in everything],
        [example.label.decision for example in everything],
        strength=0.3,
    )
    decision.pop("invented", None)
    loss, _ = _regression(
        [example.evidence for example in real],
        [[] for _ in real],
        [example.label.lost for example in real],
        strength=0.25,
    )
    steps = numpy.clip(numpy.round(ngrams / models.NGRAM_UNIT), -127, 127)
    return Model(decision, array("b", steps.astype(int).tolist()), loss, _OPEN)


def _regression(named, ngrams, truths, strength):
    """The weights by name, and those of the n-gram buckets."""
    vectorizer = DictVectorizer(sparse=False)
    buckets, values, ends = [], [], [0]
    for row in ngrams:
        buckets += [bucket for bucket, _ in row]
        values += [value for _, value in row]
        ends.append(len(buckets))
    hashed = sparse.csr_matrix((values, buckets, ends), (len(named), wording.BUCKETS))
    inputs = sparse.hstack([vectorizer.fit_transform(named), hashed]).tocsr()
    regression = LogisticRegression(
        C=strength, solver="liblinear", intercept_scaling=5, random_state=0
    )
    weights = regression.fit(inputs, truths).coef_[0]
    names = vectorizer.feature_names_
    by_name = {"bias": regression.intercept_[0]} | dict(zip(names, weights, strict=False))
    return {name: round(float(value), 3) for name, value in by_name.items()}, weights[len(names) :]


def write(model, folder):
    named = {
        "thresholds": model.thresholds._asdict(),
        "loss": model.loss_weights,
        "decision": model.decision_weights,
    }
    Path(folder, models.NAMED_FILE).write_bytes(json.dumps(named, indent=1).encode() + b"\n")
    Path(folder, models.NGRAM_FILE).write_bytes(model.ngram_weights.tobytes())


if __name__ == "__main__":
    write(train(data.load(sys.argv[1])), models.FOLDER)
