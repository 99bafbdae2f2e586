"""Claude's questions to the user, and what a short reply answered."""

from __future__ import annotations

import re
from functools import lru_cache

from ccarchive.diff.judge import terms
from ccarchive.diff.judge.cues import asks, cues_in, is_plain_rule
from ccarchive.diff.said import Said, start_of

_OPENING = 240
_TERSE = 3  # a reply with no more terms than this means little on its own
_LONGEST_PART = 150
_ANSWERS = frozenset({"assent", "dissent", "pick"})
_LABEL = (
    r"^\W*([A-Ea-e1-9])(?:[.,):]|\s*$|(?=[^\x00-\u2fff]))|^\W*([B-E1-9]) "
    r"|(?:[Oo]p[tçcz]\w+|with|for|sur|pour|com|de) \(?([A-E1-9]|[a-e]\W*$)(?![\w']|\.\d)"
    r"|(?<![A-Za-z0-9_'`/#.-])([B-E]|A(?! [a-z]))(?![A-Za-z0-9_'`/+#-])"
    r"|案([1-9])"
)
_OPTION = (
    r"(?im)^[^\w\n]*(?:op[tçcz]\w+ |approach |案|方案)?{label}(?:[案안]|[.):）：、*]| [-–—(:]).*"
)
_HEADING = r"(?m)^(?:#+ .+|\*\*[^*\n]+\*\*:?)$"
_LISTED = _OPTION.format(label="[A-E1-9]")


def question(said: Said) -> str:
    """What a reply answered, for one that means little without it."""
    if said.route == "answer":
        return _part(said.asked, 2 * _LONGEST_PART)
    asked = questions_in(said.asked)
    option = chosen_option(said)
    opening = said.text[:_OPENING]
    terse = len(terms.terms(opening)) <= _TERSE and not asks(opening)
    if is_plain_rule(opening):
        terse = False
    if not (option or terse or _answers(opening)):
        return ""
    if len(asked) > 1 and len(re.findall(r"(?<!\S)\(?[1-9][.)] ", said.text)) > 1:
        parts = asked[-3:]  # numbered answers to several questions
    elif asked and not option and len(terms.terms(asked[-1])) <= 1:
        parts = [_subject(said.asked), asked[-1]]
    else:
        parts = [*asked[-1:], option]
    return " ".join(_part(part, _LONGEST_PART) for part in dict.fromkeys(parts) if part)


def _subject(reply: str) -> str:
    """What "Does this look right?" is about: the last heading, or else the last statement."""
    headings = re.findall(_HEADING, terms.without_code(reply))
    if headings:
        return f"{headings[-1].replace('**', '').strip('# :')}:"
    statements = [sentence for sentence in terms.sentences(reply) if not asks(sentence)]
    return "".join(statements[-1:]).replace("**", "").lstrip("-* ")


def questions_in(reply: str) -> list[str]:
    """The questions that a reply ends with."""
    if "?" not in reply and reply.isascii():
        return []
    closing = terms.sentences(reply)[-12:]
    return [sentence.replace("**", "") for sentence in closing if asks(sentence)]


def options_in(reply: str) -> int:
    return len(re.findall(_LISTED, reply))


def label_in(reply: str) -> str:
    """The B of "go with B"."""
    match = re.search(_LABEL, reply[:_OPENING])
    if not match or not match.lastindex:
        return ""
    return match[match.lastindex][0]


def chosen_option(said: Said) -> str:
    """The line of the question that describes the option picked."""
    label = label_in(said.text)
    options: list[str] = []
    if label:
        options = re.findall(_OPTION.format(label=label), said.asked)
    elif "pick" in cues_in(said.text[:_OPENING]):
        lines = said.asked.splitlines()
        options = [line for line in lines if "recommend" in cues_in(line) and not asks(line)]
    if not options:
        return ""
    return options[-1].replace("**", "").strip(" -*#|")


def is_settled(asked: str, later: list[Said]) -> bool:
    """Whether the next message answers a question, or a later one rules on its subject."""
    subject = terms.terms(asked)
    for index, said in enumerate(later):
        statements, stated = _statements(said.text[: _OPENING * 2])
        shared = len(subject & stated)
        if shared >= max(2, len(subject) / 2):
            return True
        if index > 0:
            continue
        if asked in said.asked.replace("**", "") and (shared or _answers(statements)):
            return True
        if shared and (is_plain_rule(statements) or cues_in(statements) & {"wish", "instead"}):
            return True
    return False


def _answers(opening: str) -> bool:
    return bool(cues_in(opening) & _ANSWERS or label_in(opening))


def _part(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return start_of(text, length) + "…"


@lru_cache(maxsize=1 << 12)
def _statements(opening: str) -> tuple[str, set[str]]:
    """What a message states rather than asks or puts off, and the terms of that."""
    if "defer" in cues_in(opening):
        return "", set()
    statements = " ".join(sentence for sentence in terms.sentences(opening) if not asks(sentence))
    return statements, terms.terms(statements)
