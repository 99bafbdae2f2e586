"""A scratch machine on which whole processes are timed."""

import os
import shutil
import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

from ccarchive.claude.folders import slug
from tests.benchmarks import stopwatch
from tests.support.machine import BIN, Machine
from tests.support.sessions import Session


class Cost(NamedTuple):
    seconds: float
    memory: int


class CommandError(Exception):
    pass


def typical(costs):
    return Cost(median(cost.seconds for cost in costs), max(cost.memory for cost in costs))


def repeated(measure, most=7, seconds=1.0):
    """The median of `most` runs, or of as many as start within `seconds`."""
    costs, deadline = [], time.monotonic() + seconds
    while not costs or (len(costs) < most and time.monotonic() < deadline):
        costs.append(measure())
    return typical(costs)


def in_turns(measures, rounds=7):
    """Things that are compared take turns, so that a slow moment hits them alike."""
    runs = [[measure() for measure in measures] for _ in range(rounds)]
    return [typical(costs) for costs in zip(*runs, strict=True)]


def bytes_under(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def disk_use(folder):
    """By `du`: whole blocks, and folders too."""
    if not folder.exists():
        return 0
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) * 1024


class Rig(Machine):
    def __init__(self, bench, name):
        super().__init__(bench.scratch / name, bench.inputs.projects[0])
        self.by_cpu = bench.by_cpu
        self.folder = self.config / "projects" / slug(str(self.project))
        self.folder.mkdir(parents=True)
        self.run("install")
        self.settle()

    def add_history(self, folder):
        target = self.config / "projects"
        shutil.copytree(folder, target, copy_function=os.link, dirs_exist_ok=True)

    def add_session(self, path, growing=False):
        if growing:
            shutil.copyfile(path, self.folder / path.name)
        else:
            os.link(path, self.folder / path.name)
        return Session(self.folder / path.name, self.project)

    def time(self, *command, given="", statuses=(0,), settle=True):
        """What the command leaves running in the background ends before anything else is timed."""
        result = self.root / "cost"
        ran = subprocess.run(
            [sys.executable, "-I", "-S", stopwatch.__file__, result, *map(str, command)],
            cwd=self.project,
            env=self.env,
            input=given.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if ran.returncode not in statuses:
            said = ran.stderr.decode(errors="replace")[-600:]
            raise CommandError(f"{' '.join(map(str, command))}: status {ran.returncode}\n{said}")
        wall, cpu, peak = result.read_text().split()
        if settle:
            self.settle(patience=600)
        if self.by_cpu:
            return Cost(float(cpu), int(peak))
        return Cost(float(wall), int(peak))

    def ccarchive(self, *arguments, **options):
        return self.time(BIN / "ccarchive", *arguments, **options)

    def time_hook(self, event, session, settle=True, **fields):
        """The installed line, through a shell, as the client runs it."""
        given = self.payload(event, session, **fields)
        return self.time("sh", "-c", self.hook_command(event), given=given, settle=settle)

    def pre_compact(self, session):
        return self.time_hook("PreCompact", session, trigger="manual")

    def new_remote(self):
        self.time("git", "init", "-q", "--bare", self.root / "remote.git")
        return self.root / "remote.git"


def append(session, data):
    with session.path.open("ab") as file:
        file.write(data)
