"""What each edit in the public transcripts made, worked out with none of the product's code."""

import hashlib
import json


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def outcomes(content):
    """The line, record and outcome of each Write and Edit."""
    for line, raw in enumerate(content.split(b"\n"), 1):
        if b'"structuredPatch"' in raw:
            try:
                record = json.loads(raw)
            except ValueError:
                continue  # two records glued together
            outcome = record.get("toolUseResult")
            if isinstance(outcome, dict) and "structuredPatch" in outcome:
                yield line, record, outcome


def made_by(outcome):
    """None without the original, or where the recorded patch contradicts the replacement."""
    if "content" in outcome:
        return outcome["content"]
    original = outcome.get("originalFile")
    if original is None:
        return None
    old, new = outcome["oldString"], outcome["newString"]
    times = -1 if outcome["replaceAll"] else 1
    hunks = outcome["structuredPatch"]
    growth = sum(hunk["newLines"] - hunk["oldLines"] for hunk in hunks)
    for replaced in (old, f"{old}\n"):
        text = original.replace(replaced, new, times)
        grew = text.removesuffix("\n").count("\n") - original.removesuffix("\n").count("\n")
        if grew == growth and all(_shows(hunk, text) for hunk in hunks):
            return text
    return None


def _shows(hunk, text):
    wanted = [line[1:].replace("\t", "  ") for line in hunk["lines"] if line[:1] in " +"]
    lines = text.replace("\t", "  ").split("\n")[hunk["newStart"] - 1 :]
    return lines[: len(wanted)] == wanted


def without_later_originals(content):
    """As newer versions of Claude Code write it: only each file's first edit has the original."""
    lines, edited = content.split(b"\n"), set()
    for line, record, outcome in outcomes(content):
        if "oldString" in outcome:
            if outcome["filePath"] in edited:
                outcome["originalFile"] = None
                lines[line - 1] = json.dumps(record, separators=(",", ":")).encode()
            edited.add(outcome["filePath"])
    return b"\n".join(lines)
