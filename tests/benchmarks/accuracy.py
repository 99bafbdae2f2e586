"""How well the judge does on sessions that it was not fitted to.

python -m tests.benchmarks.accuracy FOLDER, where tests.benchmarks.judge.data has put the sessions.
Each is judged by weights and thresholds that were chosen without any session of its owner.
"""

import statistics
import sys
from dataclasses import dataclass

from ccarchive.diff.lost import losses
from ccarchive.diff.quotations import to_give_back
from tests.benchmarks.judge import data, train

FOLDS = 8
ROOM = 9000  # of a hook's 10,000 characters, what is left for the quotations
AROUND_EACH = 25  # the date and quotation marks


@dataclass
class Tally:
    hits: int = 0
    labelled: int = 0
    flagged: int = 0

    def add(self, labelled, flagged):
        self.hits += len(labelled & flagged)
        self.labelled += len(labelled)
        self.flagged += len(flagged)

    @property
    def recall(self):
        return self.hits / max(self.labelled, 1)

    @property
    def precision(self):
        return self.hits / max(self.flagged, 1)

    def __str__(self):
        return (
            f"recall {self.recall:.2f} ({self.hits}/{self.labelled}), "
            f"precision {self.precision:.2f} ({self.hits}/{self.flagged})"
        )


def out_of_fold(sessions):
    """(session, model) for each session, as read by a model that never saw its owner."""
    for held_out, rest in train.folds(sessions, FOLDS):
        model = train.train(rest)
        for session in held_out:
            yield train.read_by(model, session), model


def lost_decisions(session):
    return {line for line, label in session.labels.items() if label.lost and label.decision}


def flags(judged):
    """The tallies of `lost` and of `decision`."""
    lost, decisions = Tally(), Tally()
    for session, model in judged:
        found = losses(session.chapters, model)
        gone = {line for line, label in session.labels.items() if label.lost}
        lost.add(gone, _labelled_lines(session, found.lost))
        decisions.add(lost_decisions(session), _labelled_lines(session, found.decisions))
    return lost, decisions


def given_back(judged, knows_summary):
    """The tally of lost decisions among what fits a hook's output, and its median length."""
    tally, lengths = Tally(), []
    for session, model in judged:
        summary = None
        if knows_summary:
            summary = train.summary_of(session)
        fitting = []
        for quotation in to_give_back(session.chapters, summary, model):
            if train.length([*fitting, quotation]) + AROUND_EACH * len(fitting) <= ROOM:
                fitting.append(quotation)
        tally.add(lost_decisions(session), {quotation.line for quotation in fitting})
        lengths.append(train.length(fitting))
    return tally, statistics.median(lengths)


def _labelled_lines(session, items):
    return {item.said.line for item in items} & session.labels.keys()


def main(folder):
    judged = list(out_of_fold(data.load(folder)))
    for title, knows_summary in (("given back", True), ("given back, summary unknown", False)):
        tally, median = given_back(judged, knows_summary)
        print(
            f"{title}: {tally.recall:.2f} of lost decisions ({tally.hits}/{tally.labelled}), "
            f"median {median:,.0f} characters"
        )
    lost, decisions = flags(judged)
    print(f"lost: {lost}")
    print(f"decision: {decisions}")


if __name__ == "__main__":
    main(sys.argv[1])
