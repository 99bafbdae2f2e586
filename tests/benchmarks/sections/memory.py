"""Capture, restore and verify must stream, even where one line is huge."""

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig


def run(bench):
    rig = Rig(bench, "memory")
    session = rig.add_session(bench.inputs.long_line())
    label = (
        f"{size(session.path.stat().st_size)} with a line of {size(bench.inputs.scaled(200 * MB))}"
    )
    costs = {
        "capture": rig.pre_compact(session),
        "restore": rig.ccarchive("restore", f"{session.id}@now", "-o", rig.root / "restored.jsonl"),
        "verify": rig.ccarchive("verify"),
    }
    bench.report.table(label, ["Step", "Cost"], [[step, cost(c)] for step, c in costs.items()])
    for step, found in costs.items():
        bench.report.target(f"Memory of {step}, {label}", found.memory, 150 * MB, "<", 1, size)
