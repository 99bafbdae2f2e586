"""The one hook that runs on every prompt, beside an interpreter that does nothing."""

import sys
from functools import partial

from tests.benchmarks.rig import Rig, in_turns


def run(bench):
    rig = Rig(bench, "timestamps")
    rig.run("config", "set", "timestamps", "true")
    session = rig.session()
    session.turn("Hello")
    if "local time" not in str(rig.hook("UserPromptSubmit", session, prompt="Hello")):
        raise LookupError("the hook gave no time")
    hook = partial(rig.time_hook, "UserPromptSubmit", session, prompt="Hello")
    ours, bare = in_turns([hook, partial(rig.time, sys.executable, "-I", "-c", "pass")], 31)
    bench.report.target("Timestamps hook / bare interpreter", ours.seconds, bare.seconds, "≤", 3)
