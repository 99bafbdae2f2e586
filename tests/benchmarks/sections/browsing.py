"""The browser's first screen on 5,000 sessions, and opening a 500 MB session beside a short one."""

import os
import pty
import select
import subprocess
import termios
import time
from statistics import median

from tests.benchmarks.inputs import MB
from tests.benchmarks.report import size
from tests.benchmarks.rig import CommandError, Rig
from tests.support.machine import BIN

_ROUNDS = 3
_PATIENCE = 60
_LIST_IS_UP, _SESSION_IS_UP = " in all projects", " · line "


def run(bench):
    rig, report = Rig(bench, "browsing"), bench.report
    rig.add_history(bench.inputs.history(5000))
    long = rig.add_session(bench.inputs.session(500 * MB, 100))
    short = rig.add_session(bench.inputs.session(4 * MB, 2))
    rig.ccarchive("snapshot", "--all")
    sessions = len(list(rig.config.glob("projects/*/*.jsonl")))

    def wait(text, *arguments):
        return median(_until(rig, text, arguments) for _ in range(_ROUNDS))

    first = wait(_LIST_IS_UP, "--all")
    report.target(f"`browse`, first screen of {sessions:,} sessions / a second", first, 1, "≤", 1)
    slow, quick = (wait(_SESSION_IS_UP, "--session", one.id) for one in (long, short))
    sizes = " / ".join(size(one.path.stat().st_size) for one in (long, short))
    report.target(f"`browse --session`, {sizes}", slow, quick, "≤", 1.5)


def _until(rig, text, arguments):
    """Seconds by the clock, from the start of the process until it has drawn `text`."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    started, drawn = time.perf_counter(), b""
    with subprocess.Popen(
        [BIN / "ccarchive", "browse", *arguments],
        cwd=rig.project,
        env=rig.env | {"TERM": "xterm-256color"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ) as browser:
        try:
            while text.encode() not in drawn:
                if not select.select([ours], [], [], _PATIENCE)[0]:
                    raise CommandError(f"browse did not draw {text!r}: {drawn[-600:]!r}")
                drawn += os.read(ours, 65536)
            return time.perf_counter() - started
        finally:
            browser.kill()
            os.close(ours)
            os.close(theirs)
