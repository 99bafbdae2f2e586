"""Every command and hook, on an archive of one size."""

import subprocess
import sys
from functools import partial

from tests.benchmarks import report
from tests.benchmarks.inputs import MB
from tests.benchmarks.rig import CommandError, Rig, append, repeated
from tests.benchmarks.sections.reading import middle

# Bytes and compactions of the session that is worked on, and the number of other sessions.
SIZES = {
    "usual": (4 * MB, 2, 100),
    "newest": (4 * MB, 2, 100),
    "tenfold": (40 * MB, 10, 1000),
    "large": (500 * MB, 50, 5000),
    "snapshots": (4 * MB, 2, 100),
}
_SNAPSHOTS = 1000
_GROW = """
import sys
from ccarchive.base import config
from ccarchive.sessions.capturing.capture import Request, capture
from ccarchive.base.home import Home
from ccarchive.store.repository import Repository

source, target, steps = sys.argv[1], sys.argv[2], int(sys.argv[3])
lines, home = open(source, "rb").readlines(), Home.find()
lines += [b'{"type":"mode","mode":"normal"}\\n'] * (steps - len(lines))
for step in range(steps):
    with open(target, "ab") as file:
        file.writelines(lines[len(lines) * step // steps : len(lines) * (step + 1) // steps])
    capture(Repository(home), config.load(home), Request(target, "manual"))
"""


def run(bench, name):
    """Returns the column's heading, and its cells by row."""
    length, compactions, sessions = SIZES[name]
    path = bench.inputs.session(length, compactions, newest=name == "newest")
    rig = Rig(bench, name)
    heading = f"{report.size(path.stat().st_size)}, {bench.inputs.scaled(sessions):,} sessions"
    if name == "snapshots":
        session, steps = rig.session(path.stem), bench.inputs.scaled(_SNAPSHOTS)
        grow = [sys.executable, "-c", _GROW, path, session.path, str(steps)]
        subprocess.run(grow, env=rig.env, check=True)
        heading += f", {steps:,} snapshots"
    else:
        session = rig.add_session(path, growing=True)
    rig.add_history(bench.inputs.history(sessions))
    cells = {}
    for row, measure in _steps(rig, session, middle(path), bench.inputs.appendices()):
        try:
            cells[row] = report.cost(measure())
        except CommandError as error:
            cells[row] = "**failed**"
            bench.failed(f"{row} ({name})", error)
    if name == "newest":
        heading += ", newest Claude Code"
    return heading, cells


def _steps(rig, session, moment, pieces):
    """In an order in which each finds what it needs."""
    handoff = rig.root / "handoff.json"
    words = {
        "SESSION": session.id,
        "PRE": f"{session.id}@1:pre",
        "POST": f"{session.id}@1:post",
        "TIME": moment,
        "DAY": moment[:10],
        "PAGE": rig.root / "page.html",
        "FILE": rig.root / "restored.jsonl",
        "HANDOFF": handoff,
        "REMOTE": rig.root / "remote.git",
    }

    def once(line, note="", **options):
        arguments = [words.get(word, word) for word in line.split()]
        return f"`{line}`{note}", partial(rig.ccarchive, *arguments, **options)

    def often(line, note="", **options):
        row, measure = once(line, note, **options)
        return row, partial(repeated, measure, 3, 0.5)

    def hook(event, note="", grows=False, most=3, **fields):
        def measure():
            if grows:
                append(session, next(pieces))
            found = rig.time_hook(event, session, settle=False, **fields)
            if event == "PostCompact":
                append(session, _COMPACTION % (rig.root.name.encode(), moment.encode()))
            rig.settle(patience=300)
            return found

        return f"{event} hook{note}", partial(repeated, measure, most, 0.5)

    yield once("snapshot --all", ", first run")
    yield often("snapshot --all")
    yield from map(often, ["snapshot SESSION", "log", "log --all", "log SESSION"])
    yield often("log --all --since DAY")
    yield once("diff SESSION", ", first run")
    yield from map(often, ["diff SESSION", "diff SESSION --full", "diff SESSION --json"])
    yield from map(often, ["diff SESSION --html PAGE", "diff PRE POST"])
    yield from map(often, ["show SESSION --at TIME", "show SESSION --line 50"])
    yield from map(often, ["show SESSION --user", "show SESSION --line 1-200 --markdown --redact"])
    yield from map(often, ["restore SESSION -o FILE --force", "restore SESSION --decisions"])
    yield once("search error", ", first run")
    yield from map(often, ["search error", "search --sessions error handling"])
    for line in ("files", "secrets"):
        yield once(line, ", first run")
        yield often(line)
    yield once("pin Keep-the-schema")
    yield once("handoff SESSION -o HANDOFF")
    yield often("handoff --check HANDOFF", statuses=(0, 1))
    yield from map(often, ["verify", "doctor", "config get timestamps", "completion bash"])
    rig.new_remote()
    yield once("sync REMOTE", ", first run")
    yield often("sync")
    yield hook("SessionStart", source="startup")
    yield hook("PreCompact", ", manual", grows=True, trigger="manual")
    yield hook("PreCompact", ", automatic", grows=True, trigger="auto")
    yield hook("SubagentStop", agent_id="a1", agent_type="", last_assistant_message="So far.")
    yield hook("PostCompact", most=1, trigger="manual")
    yield hook("SessionStart", ", after a compaction", source="compact")
    yield hook("SessionEnd", grows=True, reason="other")
    yield once("config set timestamps true")
    rig.run("config", "set", "recall", "decisions")
    rig.run("config", "set", "guard.mode", "handoff")
    yield hook("UserPromptSubmit", ", every feature on", prompt="Go on")
    yield hook("PostToolBatch")
    yield hook("Stop")
    yield once("restore PRE --resume")
    append(session, _LEAK % _SECRET.encode())
    yield once("erase --yes", given=_SECRET)
    yield from map(once, ["forget SESSION --yes", "install", "uninstall", "demo"])


_SECRET = "kx7Qp2Lm9Zr4Vt8Nw3Bc"
_LEAK = b'{"type":"user","uuid":"leak","message":{"content":"The key is %s"}}\n'
# What Claude Code writes once PostCompact has returned.
_COMPACTION = (
    b'{"type":"system","subtype":"compact_boundary","uuid":"%s","timestamp":"%s"}\n'
    b'{"type":"user","uuid":"summary","isCompactSummary":true,"message":{"content":"So far."}}\n'
)
