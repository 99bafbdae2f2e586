"""Applying an edit, and holding the outcome against the patch that Claude Code recorded."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

_NO_NEWLINE = "\\ No newline at end of file"
_CONTEXT = 3


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Hunk(NamedTuple):
    old_start: int  # 0 if it is not known
    new_start: int
    lines: tuple[str, ...]  # each begins with a space, -, + or a backslash


class Edited(NamedTuple):
    text: str
    certain: bool = True


def edited(base: str, replacements: Sequence[Replacement], hunks: Sequence[Hunk]) -> Edited | None:
    """None if the edit does not fit `base`.

    The replacement is exact, but Claude Code may have adjusted it, as for curly quotes. The patch
    shows what really happened, but with leading tabs as spaces. So each checks the other.
    """
    replaced = _replaced(base, replacements)
    if not hunks:
        if replaced is None:
            return None
        return Edited(replaced)
    patched = _patched(base, hunks)
    if patched is None:
        return None
    if replaced is not None and _as_in_patch(replaced) == _as_in_patch(patched):
        return Edited(replaced)
    has_tabs = "\n\t" in f"\n{base}" or any("\t" in edit.new for edit in replacements)
    if not has_tabs:
        return Edited(patched)
    return Edited(_patched(base, [_with_tabs(hunk) for hunk in hunks]) or patched, certain=False)


def between(old: str, new: str) -> tuple[Hunk, ...]:
    before, after = _lines(old), _lines(new)
    hunks = []
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        lines = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [f" {line}" for line in before[old_start:old_end]]
            else:
                lines += [f"-{line}" for line in before[old_start:old_end]]
                lines += [f"+{line}" for line in after[new_start:new_end]]
        hunks.append(Hunk(group[0][1] + 1, group[0][3] + 1, tuple(lines)))
    return tuple(hunks)


def count(hunks: Sequence[Hunk], *signs: str) -> int:
    """How many lines begin with one of `signs`."""
    total = 0
    for hunk in hunks:
        total += len([line for line in hunk.lines if line.startswith(signs)])
    return total


def unplaced(replacements: Sequence[Replacement]) -> tuple[Hunk, ...]:
    """All that can be shown of an edit with neither a base nor a patch."""
    hunks = [hunk for old, new, _ in replacements for hunk in between(old, new)]
    return tuple(Hunk(0, 0, hunk.lines) for hunk in hunks)


def _replaced(text: str, replacements: Sequence[Replacement]) -> str | None:
    for old, new, everywhere in replacements:
        if not old and not text.strip():
            text = new
            continue
        if not old or old not in text:
            return None
        if not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # Claude Code deletes the line's end with it
        if everywhere:
            text = text.replace(old, new)
        else:
            text = text.replace(old, new, 1)
    return text


def _patched(base: str, hunks: Sequence[Hunk]) -> str | None:
    old, new = _lines(base), []
    position, ends_in_newline = 0, base.endswith("\n") or not base
    for hunk in hunks:
        start = max(hunk.old_start - 1, position)
        new += old[position:start]
        position, sign = start, ""
        for line in hunk.lines:
            if line == _NO_NEWLINE:
                ends_in_newline = sign == "-"
                continue
            sign, text = line[:1], line[1:]
            if sign == "+":
                new.append(text)
                continue
            if position >= len(old) or _as_in_patch(old[position]) != _as_in_patch(text):
                return None
            if sign != "-":
                new.append(old[position])
            position += 1
    new += old[position:]
    if ends_in_newline and new:
        new.append("")
    return "\n".join(new)


def _with_tabs(hunk: Hunk) -> Hunk:
    indent = re.compile(r"(?<=^\+)(?:  )+")
    lines = [indent.sub(lambda found: found[0].replace("  ", "\t"), line) for line in hunk.lines]
    return hunk._replace(lines=tuple(lines))


def _as_in_patch(text: str) -> str:
    return text.replace("\t", "  ").removesuffix("\n")


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")
