"""A year of real use: thousands of short sessions, each saved three times as it grows."""

import time
from collections import defaultdict
from functools import partial
from math import ceil

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import duration, size
from tests.benchmarks.rig import Rig, append, disk_use, in_turns
from tests.benchmarks.rivals import Stores, best

_SAVES = 3
_RIVALS = ("restic", "borg")


def run(bench):
    rig, report = Rig(bench, "year"), bench.report
    stores, source = Stores(rig), bench.inputs.year()
    paths = sorted(source.rglob("*.jsonl"))
    names = [name for name in stores.names if name in ("ccarchive", *_RIVALS)]
    seconds, until_idle = defaultdict(float), defaultdict(float)
    for save in range(_SAVES):
        for path in paths:
            _grow(rig.config / "projects" / path.relative_to(source), path, save)
        for name in names:
            started = time.monotonic()
            seconds[name] += stores.save_folder(name, rig.config / "projects").seconds
            until_idle[name] += time.monotonic() - started
    disk = {name: disk_use(stores.folders[name]) for name in names}
    disk["ccarchive"] = disk_use(rig.home) - disk_use(rig.home / "cache")
    raw = sum(path.stat().st_size for path in paths)
    label = f"{len(paths):,} sessions ({size(raw)})"
    rows = [
        [name, size(disk[name]), duration(seconds[name]), duration(until_idle[name])]
        for name in names
    ]
    header = ["Tool", "Disk", "Time", "With background work, such as the search index"]
    report.table(f"A year: {label}, saved three times", header, rows)
    what = f"Disk / the better of restic and borg, {label}"
    report.target(what, disk["ccarchive"], best(disk, _RIVALS), "≤", 0.6, size)
    files = sum(path.is_file() for path in rig.home.rglob("*"))
    report.target("Files in the archive / sessions", files, len(paths), "≤", 0.5, "{:,}".format)
    what = "Three imports / the faster of restic and borg"
    report.target(what, seconds["ccarchive"], best(seconds, _RIVALS), "≤", 1.5)
    _hook(bench, rig, stores)


def _grow(target, source, save):
    lines = source.read_bytes().splitlines(keepends=True)
    first, end = (ceil(len(lines) * part / _SAVES) for part in (save, save + 1))
    target.parent.mkdir(exist_ok=True)
    if first < end:
        with target.open("ab") as file:
            file.writelines(lines[first:end])


def _hook(bench, rig, stores):
    """Each tool saves one session that has grown by 100 KB, into the year's archive."""
    session = rig.add_session(bench.inputs.session(4 * MB, 2), growing=True)
    pieces = bench.inputs.appendices()
    for name in stores.backup_names:
        stores.snapshot(name, session)

    def save(name):
        if name == "ccarchive":  # which goes first in each round
            append(session, next(pieces))
        return stores.snapshot(name, session)

    measures = [partial(save, name) for name in stores.backup_names]
    costs = dict(zip(stores.backup_names, in_turns(measures), strict=True))
    times = {name: cost.seconds for name, cost in costs.items()}
    what = "Hook on that packed archive / fastest backup tool"
    bench.report.target(what, times["ccarchive"], best(times), "≤", 0.35)
