"""Forgetting must not slow down as sessions pile up, and a first sync must stream."""

from functools import partial

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, bytes_under, in_turns


def run(bench):
    few, many = _imported(bench, 100), _imported(bench, 5000)
    counts = f"{bench.inputs.scaled(5000):,} / {bench.inputs.scaled(100):,} sessions"
    _first_sync(bench, many)
    measures = [
        partial(_forget_one, rig, sorted(rig.config.glob("projects/*/*.jsonl")))
        for rig in (many, few)
    ]
    slow, quick = in_turns(measures, rounds=min(5, bench.inputs.scaled(100)))
    bench.report.target(f"`forget` of one session, {counts}", slow.seconds, quick.seconds, "≤", 3)


def _imported(bench, sessions):
    rig = Rig(bench, f"leaving-{sessions}")
    rig.add_history(bench.inputs.history(sessions))
    rig.ccarchive("snapshot", "--all")
    rig.settle(patience=600)
    return rig


def _forget_one(rig, transcripts):
    return rig.ccarchive("forget", transcripts.pop().stem, "--yes")


def _first_sync(bench, sender):
    remote, receiver = sender.new_remote(), Rig(bench, "leaving-receiver")
    costs = {"sending": sender.ccarchive("sync", remote)}
    costs["receiving"] = receiver.ccarchive("sync", remote, "--key", sender.home / "sync.key")
    label = f"a first sync of {size(bytes_under(remote))}"
    bench.report.table(f"Cost of {label}", ["", "Cost"], [[s, cost(c)] for s, c in costs.items()])
    for step, found in costs.items():
        bench.report.target(f"Memory of {step} {label}", found.memory, 150 * MB, "<", 1, size)
