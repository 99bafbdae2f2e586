"""`search --all` beside `rg` over the raw files, and the size of the index."""

import shutil
import sys
from functools import partial

from tests.benchmarks.inputs import RARE_WORD
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, bytes_under, in_turns

_IMPORT = "import ccarchive; ccarchive.Archive.open().catch_up()"
_QUERIES = {
    "a rare word": RARE_WORD,
    "a common word": "error",
    "a common word that users seldom type": "func",
    "a path": ".claude/settings.json",
    "an absent word": "zanzibarite",
}


def run(bench):
    rig, report = Rig(bench, "search"), bench.report
    rig.add_history(bench.inputs.long_history())
    raw = bytes_under(rig.config / "projects")
    # Through the library, since `snapshot --all` would begin the index in the background.
    imported = rig.time(sys.executable, "-c", _IMPORT)
    indexed = rig.ccarchive("search", "--all", "x")
    rows = [
        ["import", cost(imported), ""],
        ["first search, which builds the index", cost(indexed), ""],
    ]
    what = f"Building the search index of {size(raw)} / version 0.1.0"
    report.target(what, indexed.seconds, _indexing_by_release(bench, rig), "≤", 0.5)
    if not rig.json("search", "--all", RARE_WORD):
        raise LookupError("the planted word was not found")
    for label, word in _QUERIES.items():
        measures = [partial(rig.ccarchive, "search", "--all", word)]
        if shutil.which("rg"):
            scan = ["rg", "-i", "-F", "-c", "--no-ignore", word, rig.config / "projects"]
            measures.append(partial(rig.time, *scan, statuses=(0, 1)))
        ours, *rival = in_turns(measures, 5)
        rows.append([f"{label}: `{word}`", cost(ours), "".join(map(cost, rival))])
        scanned = next((found.seconds for found in rival), None)
        report.target(f"Search / rg, {label}", ours.seconds, scanned, "≤", 0.5)
    index = (rig.home / "cache" / "search.sqlite").stat().st_size
    report.target("Index / raw bytes", index, raw, "≤", 0.15, size)
    report.table(f"Searching {size(raw)}", ["", "ccarchive", "rg"], rows)


def _indexing_by_release(bench, rig):
    if not bench.release:
        return None
    home = f"CCARCHIVE_HOME={rig.root / 'archive of the release'}"
    rig.time("env", home, bench.release, "snapshot", "--all")
    return rig.time("env", home, bench.release, "search", "--all", "x").seconds
