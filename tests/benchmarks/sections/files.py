"""Recovering files beside claude-file-recovery: how many come back right, and how fast."""

import hashlib
import json
import shutil
import uuid
from collections import Counter
from functools import partial
from pathlib import PurePosixPath

from ccarchive.claude.folders import slug
from tests.benchmarks import corpus
from tests.benchmarks.report import cost, size
from tests.benchmarks.rig import Rig, bytes_under, in_turns
from tests.reference import edits

RIVAL = "claude-file-recovery"
_VARIANTS = {
    "as published": lambda content: content,
    "with only each file's first original": edits.without_later_originals,
}


def run(bench):
    folder = bench.inputs.corpus
    paths = [*corpus.paths(folder), *corpus.paths(folder.parent / "decisions")]
    transcripts = list(map(corpus.read, paths))
    truths, most_edited = _last_contents(transcripts)
    rigs, rows = [], []
    for number, (variant, prepare) in enumerate(_VARIANTS.items()):
        rigs.append(_rig_with(bench, f"files-{number}", map(prepare, transcripts)))
        ours, theirs = _count_right(rigs[-1], truths)
        rows.append([f"files right of {len(truths)}, {variant}", ours, theirs or "absent"])
        bench.report.target(f"Files right / {RIVAL}, {variant}", ours, theirs, "≥", 1, str)
    rig = rigs[0]
    alone = _time_one_file(bench, rig, most_edited, rows)
    rig.add_history(bench.inputs.long_history())
    among_many = _time_one_file(bench, rig, most_edited, rows)
    bench.report.target("One file, large archive / small", among_many, alone, "≤", 1.5)
    bench.report.table("Recovering files", ["", "ccarchive", RIVAL], rows)


def _count_right(rig, truths):
    rig.ccarchive("restore", "--file", "*", "--all", "-o", f"{rig.root}/ours/", statuses=(0, 1))
    ours = _right(rig.root / "ours", truths)
    if not shutil.which(RIVAL):
        return ours, None
    _rival(rig, "*")
    return ours, _right(rig.root / "theirs", truths)


def _time_one_file(bench, rig, path, rows):
    rig.ccarchive("snapshot", "--all")
    (rig.home / "cache" / "index.sqlite").unlink(missing_ok=True)
    raw = size(bytes_under(rig.config / "projects"))
    restore = partial(rig.ccarchive, "restore", "--file", path, "--all", "-o", "-")
    rows.append([f"first use on {raw}, which builds the index", cost(restore()), ""])
    measures, theirs, shown = [restore], None, "absent"
    if shutil.which(RIVAL):
        measures.append(partial(_rival, rig, path))
    ours, *rival = in_turns(measures, 3)
    if rival:
        theirs, shown = rival[0].seconds, cost(rival[0])
    rows.append([f"the most edited file, from {raw}", cost(ours), shown])
    bench.report.target(f"One file / {RIVAL}, {raw}", ours.seconds, theirs, "≤", 0.1)
    return ours.seconds


def _rig_with(bench, name, transcripts):
    rig = Rig(bench, name)
    for number, content in enumerate(transcripts):
        _, _, rest = content.partition(b'"cwd":')
        launch, _ = json.JSONDecoder().raw_decode(rest[:1000].decode(errors="replace").lstrip())
        path = rig.config / "projects" / slug(launch) / f"{uuid.UUID(int=number << 100)}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    rig.ccarchive("snapshot", "--all")
    return rig


def _rival(rig, pattern):
    folders = ["--claude-dir", rig.config, "--output", rig.root / "theirs"]
    return rig.time(RIVAL, "extract-files", *folders, "--filter", pattern)


def _last_contents(transcripts):
    """The digest of each file that a change of known outcome is the last word on."""
    last, changes = {}, Counter()
    for content in transcripts:
        for _, record, outcome in edits.outcomes(content):
            path = outcome["filePath"]
            changes[path] += 1
            found = (record["timestamp"], edits.made_by(outcome))
            last[path] = max(last.get(path, found), found, key=lambda one: one[0])
    for content in transcripts:
        for time, path in _reads(content):
            if path in last and time > last[path][0]:
                del last[path]  # it may have been changed since, and either answer would be fair
    truths = {path: edits.digest(text) for path, (_, text) in last.items() if text is not None}
    truths = {path: digest for path, digest in truths.items() if path.startswith("/")}
    return truths, max(truths, key=changes.get)


def _reads(content):
    for raw in content.split(b"\n"):
        if b'"totalLines"' in raw and b'"toolUseResult"' in raw:
            record, _ = json.JSONDecoder().raw_decode(raw.decode())
            outcome = record.get("toolUseResult")
            if isinstance(outcome, dict) and "file" in outcome:
                yield record["timestamp"], outcome["file"]["filePath"]


def _right(folder, truths):
    """By name and content, as the tools lay out worktrees and links differently."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    found = {(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files}
    return sum((PurePosixPath(path).name, digest) in found for path, digest in truths.items())
