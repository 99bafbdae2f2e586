"""How well `diff` finds what was lost, against the corpus's model-made labels.

Run from the repository: python -m tests.benchmarks.accuracy [--errors]
"""

import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from unittest import mock

from ccarchive.base.home import Home
from ccarchive.diff import lost
from ccarchive.sessions.chapters import Chapters
from ccarchive.sessions.threads import FileThread
from tests.reference import corpus

SHARES = list(product((0.2, 0.25, 0.3, 0.35, 0.4, 0.5), (0.3, 0.4, 0.5, 0.6, 0.7)))
TARGETS = {"lost": (0.90, 0.80), "decisions": (0.80, 0.50)}


def load():
    """Each transcript's chapters."""
    with tempfile.TemporaryDirectory() as scratch:
        home, found = Home(str(Path(scratch, "unused"))), {}
        for name in sorted({row["file"] for row in corpus.labels()}):
            thread = FileThread(str(corpus.unpack(name, Path(scratch))))
            found[name] = Chapters(home, thread).before(None)
    return found


def judged(name, chapters):
    """(label, measure, whether it is so, whether it was flagged) for one transcript."""
    rows = [row for row in corpus.labels() if row["file"] == name]
    for number in sorted({int(row["compaction"]) for row in rows}):
        losses = lost.losses([chapter for chapter in chapters if chapter.number <= number])
        for row in (row for row in rows if int(row["compaction"]) == number):
            flagged = [item for item in losses.lost if item.said.line == int(row["line"])]
            gone = row["fate"] == "lost"
            standing = gone and row["weight"] == "standing"
            yield row, "lost", gone, bool(flagged)
            yield row, "decisions", standing, any(item.decision for item in flagged)


def tally(name, chapters, shares):
    with mock.patch.multiple(lost, RECENT_SHARE=shares[0], EARLIER_SHARE=shares[1]):
        return Counter(outcome[1:] for outcome in judged(name, chapters))


def scores(counts, measure):
    hits = counts[measure, True, True]
    return hits, hits + counts[measure, True, False], hits + counts[measure, False, True]


def f1(counts):
    hits, labelled, flagged = scores(counts, "lost")
    return 2 * hits / max(labelled + flagged, 1)


def held_out(transcripts):
    """Each transcript is scored with the thresholds that do best on all the others."""
    grid = {
        shares: {name: tally(name, chapters, shares) for name, chapters in transcripts.items()}
        for shares in SHARES
    }
    totals = {shares: sum(grid[shares].values(), Counter()) for shares in SHARES}
    counts = Counter()
    for name in transcripts:
        counts += grid[max(SHARES, key=lambda s: f1(totals[s] - grid[s][name]))][name]
    return counts


def report(title, counts):
    print(title)
    for measure, (least_recall, least_precision) in TARGETS.items():
        hits, labelled, flagged = scores(counts, measure)
        recall, precision = hits / labelled, hits / max(flagged, 1)
        met = "met" if recall >= least_recall and precision >= least_precision else "not met"
        print(
            f"  {measure:<10} recall {recall:.2f} ({hits}/{labelled})"
            f"  precision {precision:.2f} ({hits}/{flagged})"
            f"  target {least_recall:.2f}, {least_precision:.2f}: {met}"
        )


def main():
    if not corpus.names():
        sys.exit(f"The corpus is not in {corpus.CORPUS}.")
    transcripts = load()
    shipped = (lost.RECENT_SHARE, lost.EARLIER_SHARE)
    counts = sum((tally(*transcript, shipped) for transcript in transcripts.items()), Counter())
    report(f"Shipped thresholds {shipped}, on the set they were tuned on", counts)
    report("Thresholds chosen leaving one transcript out", held_out(transcripts))
    if "--errors" in sys.argv:
        for transcript in transcripts.items():
            for row, measure, is_so, flagged in judged(*transcript):
                if is_so != flagged:
                    error = "missed" if is_so else "false alarm"
                    print(measure, error, row["file"], row["compaction"], row["line"], sep="\t")


if __name__ == "__main__":
    main()
