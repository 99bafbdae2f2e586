"""A snapshot after 100 KB were added to a long session."""

from collections import defaultdict
from itertools import islice

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, append, typical
from tests.benchmarks.rivals import Stores, best

_APPENDS = 3


def run(bench):
    rows = []
    for length, compactions in ((50 * MB, 12), (500 * MB, 50)):
        path = bench.inputs.session(length, compactions)
        rig, label = Rig(bench, f"append-{length}"), size(path.stat().st_size)
        stores, session = Stores(rig), rig.add_session(path, growing=True)
        # Stock git compresses the whole file every time, and no target depends on it here.
        names = [name for name in stores.names if name != "git" or length < 500 * MB]
        first = {name: stores.snapshot(name, session) for name in names}
        before, costs = stores.sizes(), defaultdict(list)
        for piece in islice(bench.inputs.appendices(), _APPENDS):
            append(session, piece)
            for name in names:
                costs[name].append(stores.snapshot(name, session))
        after = stores.sizes()
        for name in names:
            grown = size((after[name] - before[name]) / _APPENDS)
            rows.append([label, name, cost(first[name]), cost(typical(costs[name])), grown])
        times = {name: typical(found).seconds for name, found in costs.items()}
        if length == 500 * MB:
            borg = first.get("borg") and first["borg"].seconds
            what = f"First snapshot of {label} / borg"
            bench.report.target(what, first["ccarchive"].seconds, borg, "≤", 1)
        what = f"Hook / fastest backup tool, 100 KB added to {label}"
        bench.report.target(what, times["ccarchive"], best(times), "≤", 0.5)
    header = ["Session", "Tool", "First snapshot", "After 100 KB more", "Growth"]
    bench.report.table("Appending to a long session", header, rows)
