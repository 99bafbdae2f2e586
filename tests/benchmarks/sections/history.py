"""What must not slow down as sessions pile up: hooks in an import, idle sweeps and idle syncs."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.inputs import KB, MB
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, append, bytes_under, in_turns, typical


def run(bench):
    few, many = Rig(bench, "history-100"), Rig(bench, "history-1000")
    few.add_history(bench.inputs.history(100))
    few.ccarchive("snapshot", "--all")
    session = _hooks_during_import(bench, many)
    counts = f"{bench.inputs.scaled(1000):,} / {bench.inputs.scaled(100):,} sessions"

    def idle(what, measure):
        measure(many), measure(few)
        slow, quick = in_turns([partial(measure, many), partial(measure, few)])
        bench.report.target(f"{what}, {counts}", slow.seconds, quick.seconds, "≤", 2)

    idle("Idle `snapshot --all`", lambda rig: rig.ccarchive("snapshot", "--all"))
    background = [sys.executable, "-I", "-m", "ccarchive.hook", "--background"]
    idle("Idle sweep at session start", lambda rig: rig.time(*background, rig.home, "sweep"))
    few.ccarchive("sync", few.new_remote())
    _sync_bytes(bench, many, session)
    idle("Idle `sync`", lambda rig: rig.ccarchive("sync"))


def _hooks_during_import(bench, rig):
    session = rig.add_session(bench.inputs.session(4 * MB, 2), growing=True)
    rig.pre_compact(session)
    pieces = list(bench.inputs.appendices())[1:]

    def hook():
        append(session, pieces.pop())
        return rig.time_hook("PreCompact", session, settle=False, trigger="manual")

    quiet = typical([hook() for _ in range(5)])
    rig.add_history(bench.inputs.history(1000))
    with ThreadPoolExecutor() as pool:
        importing, busy = pool.submit(rig.run, "snapshot", "--all"), []
        while pieces and not (busy and importing.done()):
            time.sleep(0.2)
            busy.append(hook())
        importing.result()
    rig.settle(patience=600)
    delay = max(max(busy).seconds - quiet.seconds, 0)
    bench.report.target(f"Worst delay of {len(busy)} hooks during an import", delay, 1, "<", 1)
    return session


def _sync_bytes(bench, rig, session):
    remote, rows = rig.new_remote(), []
    stored = sent = 0
    for label in ("the whole archive", "100 KB more"):
        if rows:
            append(session, next(bench.inputs.appendices()))
            rig.pre_compact(session)
        new = bytes_under(rig.git_dir / "objects") - stored
        took = rig.ccarchive("sync", remote)
        grown = bytes_under(remote / "objects") - sent
        stored, sent = stored + new, sent + grown
        rows.append([label, size(new), size(grown), cost(took)])
        what = f"Sync bytes / (1.1 × new stored bytes + 10 KB), {label}"
        bench.report.target(what, grown, 1.1 * new + 10 * KB, "≤", 1, size)
    bench.report.table("Sync to a path", ["Sent", "New objects", "Remote grew by", "Cost"], rows)
