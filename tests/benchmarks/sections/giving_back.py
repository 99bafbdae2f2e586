"""What giving words back adds to a compaction, and how a handoff grows with the session."""

import sys
from functools import partial

from tests.benchmarks.inputs import MB
from tests.benchmarks.rig import Rig, append, in_turns, typical

SUMMARY = "<summary>" + "The user asked for a parser, and the lexer is done.\n" * 250 + "</summary>"


def run(bench):
    rig = Rig(bench, "giving-back")
    stop = {"agent_id": "a1", "agent_type": "Explore", "last_assistant_message": "Done. " * 500}
    hook = partial(rig.time_hook, "SubagentStop", rig.session(), **stop)
    ours, bare = in_turns([hook, partial(rig.time, sys.executable, "-I", "-c", "pass")], 31)
    bench.report.target("A subagent's stop / bare interpreter", ours.seconds, bare.seconds, "≤", 2)

    handoffs = []
    for megabytes, compactions in ((4, 2), (40, 20)):
        session = rig.add_session(bench.inputs.session(megabytes * MB, compactions), growing=True)
        pieces = bench.inputs.appendices()
        runs = [_compaction(rig, session, next(pieces)) for _ in range(6)][1:]
        before, after = map(typical, zip(*runs, strict=True))
        what = f"SessionStart after a compaction / PreCompact, {megabytes} MB"
        bench.report.target(what, after.seconds, before.seconds, "≤", 2)
        handoffs.append(partial(rig.ccarchive, "handoff", session.id, "-o", "-"))
    short, long = in_turns(handoffs)
    bench.report.target("`handoff`, 40 MB / 4 MB", long.seconds, short.seconds, "≤", 3)


def _compaction(rig, session, piece):
    append(session, piece)
    before = rig.pre_compact(session)
    append(session, b'{"type":"last-prompt"}\n')  # as Claude Code does meanwhile
    rig.settle()  # the model takes far longer over the summary than the background work does
    rig.hook("SubagentStop", session, agent_id="a2", agent_type="", last_assistant_message=SUMMARY)
    return before, rig.time_hook("SessionStart", session, source="compact")
