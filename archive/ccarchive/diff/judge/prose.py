"""The clauses of a prompt that its author wrote, without the logs and code pasted among them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccarchive.diff.judge import cues, terms
from ccarchive.diff.judge.terms import Span
from ccarchive.diff.said import start_of

_READ_WHOLE = 6000  # beyond this a prompt is pasted material, and only its ends are read
_END = 600
_MOST_CLAUSES = 60
_LEAST_LETTERS = 0.6
_OUTPUT = (
    r"\s*(?:[$>❯⎿│┃|├└╭╰{}#@+]|<.*>\s*$|//|\[[^\]]*\d|={3}|-{3}|\d{1,4}[-:/]\d\d[-:/]\d"
    r"|at \S+.*:\d|File \".*line \d|Traceback \(|npm (?:ERR|WARN|warn|error|notice)"
    r"|[\w.]*(?:Error|Exception|Warning): |(?:error|warning|fatal|hint|remote)(?:\[\w+\])?: "
    r"|(?:ERROR|WARN|INFO|DEBUG|FAIL|FAILED|PASS)\b|\S+@\S+.*[$%#] |\S+\.\w+:\d+:|\"\w+\": )"
)
_NOT_OUTPUT = r"\s*(?:#\d|#+ |@\w)"  # an issue's number, a heading, a file mention
_SYMBOL = r"[!-@\[-`{-~\u2500-\u259f]"  # digits, punctuation and box drawing
_COLUMNS = r"\S {3,}\S.* {3,}\S|\t.*\S\t|(?:\{|\);)\s*$"


def spoken_clauses(text: str) -> list[Span]:
    prose = terms.without_code(text)
    if len(prose) <= _READ_WHOLE:
        spans = _clauses(prose, 0)
    else:
        tail = len(prose) - _END
        # The clauses that the cuts go through are not whole.
        spans = _clauses(prose[:_END], 0)[:-1] + _clauses(prose[tail:], tail)[1:]
    if len(spans) > _MOST_CLAUSES:
        return spans[: _MOST_CLAUSES // 2] + spans[-_MOST_CLAUSES // 2 :]
    return spans


def _clauses(text: str, offset: int) -> list[Span]:
    spans = []
    for line in text.split("\n"):
        if line.strip() and not _is_output(line):
            spans += [(offset + start, offset + end) for start, end in terms.clauses(line)]
        offset += len(line) + 1
    return spans


def _is_output(line: str) -> bool:
    if re.match(_OUTPUT, line) and not re.match(_NOT_OUTPUT, line):
        return True
    letters = sum(map(str.isalpha, line))
    symbols = len(re.findall(_SYMBOL, line))
    if letters + symbols < 30:
        return False
    looks_it = letters < _LEAST_LETTERS * (letters + symbols) or re.search(_COLUMNS, line[:300])
    return bool(looks_it) and not cues.is_plain_rule(line)


def excerpt(text: str, ranked: Sequence[Span], room: int) -> str:
    """The best clauses that fit, word for word and in their order. An ellipsis marks each gap."""
    if not ranked:
        return ""
    start, end = ranked[0]
    if end - start > room:
        return start_of(text[start:end], room) + " …"
    chosen = []
    for start, end in dict.fromkeys(ranked):
        if end - start <= room:
            chosen.append((start, end))
            room -= end - start
    chosen.sort()
    parts, position = [], 0
    for start, end in [*chosen, (len(text), len(text))]:
        gap = text[position:start]
        if re.search(r"\w", gap):
            gap = " … "
        parts += [gap, text[start:end]]
        position = end
    return "".join(parts).strip()
