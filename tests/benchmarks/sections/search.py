"""`search --all` beside `rg` over the raw files, and the size of the index."""

import shutil
from functools import partial

from tests.benchmarks.inputs import RARE_WORD
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, bytes_under, in_turns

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
    rows = [
        ["import", cost(rig.ccarchive("snapshot", "--all")), ""],
        ["first search, which builds the index", cost(rig.ccarchive("search", "--all", "x")), ""],
    ]
    if not rig.json("search", "--all", RARE_WORD):
        raise LookupError("the planted word was not found")
    for label, word in _QUERIES.items():
        measures = [partial(rig.ccarchive, "search", "--all", word)]
        if shutil.which("rg"):
            scan = ["rg", "-i", "-F", "-c", "--no-ignore", word, rig.config / "projects"]
            measures.append(partial(rig.time, *scan, statuses=(0, 1)))
        ours, *rival = in_turns(measures, 5)
        rows.append([f"{label}: `{word}`", cost(ours), cost(rival[0]) if rival else "absent"])
        report.target(
            f"Search / rg, {label}", ours.seconds, rival[0].seconds if rival else None, "≤", 0.5
        )
    index = (rig.home / "cache" / "search.sqlite").stat().st_size
    report.target("Index / raw bytes", index, raw, "≤", 0.15, size)
    report.table(f"Searching {size(raw)}", ["", "ccarchive", "rg"], rows)
