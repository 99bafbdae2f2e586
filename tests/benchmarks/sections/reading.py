"""`diff` beside claude-code-log, and `diff` and `show --at` on a long session beside a short."""

import json
import shutil
from functools import partial

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, in_turns

_ROUNDS = 3


def run(bench):
    rig, report = Rig(bench, "reading"), bench.report
    short = rig.add_session(bench.inputs.session(4 * MB, 2))
    long = rig.add_session(bench.inputs.session(100 * MB, 25))
    rig.ccarchive("snapshot", "--all")
    shutil.copytree(rig.home / "cache", rig.root / "cache after the import")
    sizes = [size(session.path.stat().st_size) for session in (long, short)]
    moments = {session: middle(session.path) for session in (long, short)}

    def first_diff(session):
        shutil.rmtree(rig.home / "cache")
        shutil.copytree(rig.root / "cache after the import", rig.home / "cache")
        return rig.ccarchive("diff", session.id)

    def uncached_diff(session):
        shutil.rmtree(rig.home / "cache")
        return rig.ccarchive("diff", session.id)

    measures = {
        "First `diff` after an import and its background work": first_diff,
        "`diff`, repeated": lambda session: rig.ccarchive("diff", session.id),
        "`show --at`": lambda session: rig.ccarchive("show", session.id, "--at", moments[session]),
    }
    rendered = _rendered(rig, short)
    rows = []
    if rendered:
        rows.append(["claude-code-log", "", cost(rendered)])
    for what, measure in measures.items():
        if what.endswith("repeated"):
            measure(long)
        slow, quick = in_turns([partial(measure, long), partial(measure, short)], _ROUNDS)
        rows.append([what, cost(slow), cost(quick)])
        report.target(f"{what}, {' / '.join(sizes)}", slow.seconds, quick.seconds, "≤", 3)
        if "diff" in what:
            rival = rendered and rendered.seconds
            report.target(f"{what} / claude-code-log, {sizes[1]}", quick.seconds, rival, "≤", 0.2)
    slow, quick = uncached_diff(long), uncached_diff(short)
    rows.append(["`diff` with no cache", cost(slow), cost(quick)])
    what = f"First `diff` before any background work, {' / '.join(sizes)}"
    report.target(what, slow.seconds, quick.seconds, "≤", 3)
    report.table("Reading a session", ["Command", *sizes], rows)


def middle(path):
    """The time of a record half way through a transcript."""
    with path.open("rb") as file:
        file.seek(path.stat().st_size // 2)
        file.readline()
        return next(time for line in file if (time := json.loads(line).get("timestamp")))


def _rendered(rig, session):
    if not shutil.which("claude-code-log"):
        return None
    page = rig.root / "rendered.html"

    def render():
        page.unlink(missing_ok=True)
        return rig.time("claude-code-log", session.path, "--no-cache", "-o", page)

    render()  # it compiles its bytecode
    return in_turns([render], _ROUNDS)[0]
