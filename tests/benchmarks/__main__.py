"""Times ccarchive as whole processes, beside other tools, and prints Markdown."""

import argparse
import compileall
import importlib
import os
import pkgutil
import platform
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import ccarchive
from tests.benchmarks import commands, corpus, rivals, sections
from tests.benchmarks.inputs import Inputs
from tests.benchmarks.report import Report, table
from tests.support.machine import SHARED

_FOUND = [module.name for module in pkgutil.iter_modules(sections.__path__)]
DEFAULT = [*dict.fromkeys(["year", *_FOUND]), "usual", "large"]
SECTIONS = list(dict.fromkeys([*DEFAULT, *commands.SIZES]))


class Bench:
    def __init__(self, work, options):
        self.inputs = Inputs(work, options.corpus, options.scale)
        self.report, self.by_cpu = Report(), options.cpu
        self.release = options.release
        self.work, self.scratch = work, work
        self.columns, self.failures = {}, 0

    def run(self, section):
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="run-", dir=self.work) as scratch:
            self.scratch = Path(scratch)
            try:
                if section in commands.SIZES:
                    heading, cells = commands.run(self, section)
                    self.columns[f"{section}: {heading}"] = cells
                else:
                    importlib.import_module(f"tests.benchmarks.sections.{section}").run(self)
            except Exception:
                self.failed(f"The section {section}", traceback.format_exc())
        print(f"{section}: {time.monotonic() - started:.0f} s", file=sys.stderr)

    def failed(self, what, reason):
        print(f"{what} failed: {reason}", file=sys.stderr)
        self.report.notes.append(f"**{what} failed.**")
        self.failures += 1

    def finish(self, details):
        print(self.report.markdown(details), end="")
        columns = list(self.columns.values())
        if columns:
            rows = [[row, *(cells[row] for cells in columns)] for row in columns[0]]
            print("\n" + table("Every command: time, peak memory", ["", *self.columns], rows))


def _options():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--details", action="store_true", help="also print each section's tables")
    parser.add_argument("--work", type=Path, help="keep the generated inputs in this folder")
    parser.add_argument("--corpus", type=Path, default=SHARED / "corpus", help="*.jsonl.zst files")
    parser.add_argument("--scale", type=float, default=1, help="shrink large inputs, as with 0.05")
    parser.add_argument("--cpu", action="store_true", help="report CPU time, for a busy machine")
    parser.add_argument("--release", type=Path, help="the ccarchive program of version 0.1.0")
    options = parser.parse_args()
    unknown = set(options.sections) - set(SECTIONS)
    if unknown:
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(SECTIONS)}")
    if not corpus.paths(options.corpus):
        parser.error(f"{options.corpus} holds no *.jsonl.zst transcripts; give --corpus")
    return options


def _conditions(options):
    clock = "wall-clock"
    if options.cpu:
        clock = "CPU"
    yield (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}; {clock} times."
    )
    if options.scale != 1:
        yield f"**Large inputs are scaled by {options.scale:g}, so the verdicts do not count.**"
    absent = [name for name in rivals.PROGRAMS if not shutil.which(name)]
    if absent:
        yield f"**Not on PATH, so not measured: {', '.join(absent)}.**"


def main():
    options = _options()
    compileall.compile_dir(Path(ccarchive.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench((options.work or Path(temporary)).resolve(), options)
        bench.report.notes += _conditions(options)
        print(*bench.report.notes, sep="\n", file=sys.stderr)
        try:
            for section in options.sections or DEFAULT:
                bench.run(section)
        finally:
            bench.finish(options.details or bool(options.sections))
    return bool(bench.failures)


if __name__ == "__main__":
    sys.exit(main())
