"""Bytes and hook time beside other tools, on sessions that grow between snapshots."""

from collections import defaultdict

from tests.benchmarks import corpus
from tests.benchmarks.inputs import MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, append, typical
from tests.benchmarks.rivals import Stores, best


def run(bench):
    real = corpus.paths(bench.inputs.corpus)[::2]
    real = real[: bench.inputs.scaled(len(real))]
    _grow(bench, "real sessions", list(map(corpus.read, real)))
    newest = bench.inputs.session(4 * MB, 2, newest=True).read_bytes()
    _grow(bench, "the newest client's records", [newest])


def _grow(bench, label, contents):
    rig = Rig(bench, label.split()[0])
    stores, costs = Stores(rig), defaultdict(list)
    for content in contents:
        session, start = rig.session(), 0
        for end in _moments(content):
            append(session, content[start:end])
            start = end
            for name in stores.names:
                costs[name].append(stores.snapshot(name, session))
    usual = {name: typical(found) for name, found in costs.items()}
    sizes, packed, report = stores.sizes(), stores.git_after_gc(), bench.report
    rows = [[name, size(sizes[name]), cost(usual[name])] for name in stores.names]
    if packed:
        rows.append(["git, after aggressive gc", size(packed), ""])
    title = f"{len(costs['ccarchive'])} snapshots of {label} ({size(sum(map(len, contents)))})"
    report.table(title, ["Tool", "Stored", "Per snapshot"], rows)
    ours = sizes["ccarchive"]
    report.target(f"Bytes / best backup tool, {label}", ours, best(sizes), "≤", 0.5, size)
    report.target(f"Bytes / git after aggressive gc, {label}", ours, packed, "<", 1, size)
    times = {name: found.seconds for name, found in usual.items()}
    report.target(f"Hook / fastest backup tool, {label}", times["ccarchive"], best(times), "≤", 0.5)


def _moments(content):
    """The lengths at which hooks take snapshots: around each compaction, and at the end."""
    offset, found = 0, {len(content)}
    for line in content.splitlines(keepends=True):
        if b'"subtype":"compact_boundary"' in line:
            found.add(offset)
        offset += len(line)
        if b'"isCompactSummary":true' in line:
            found.add(offset)
    return sorted(found)
