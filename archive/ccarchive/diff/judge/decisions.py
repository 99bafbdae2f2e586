"""Whether something said is a decision: a rule, preference, requirement or choice."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from ccarchive.diff.digest import Said
from ccarchive.diff.judge import terms

_PROHIBITION = (
    r"(?<!\bi )(?<!they )\b(?:never(?! ?mind)|don'?t|do not|must ?n[o']t|should ?n[o']t|avoid"
    r"|no longer|stop \w+ing)\b"
    r"(?! (?:know|think|understand|see[mn]?|get|remember|worry|work\w*|pass(?=\W*$)|match|exist)\b)"
    r"|^no \w+\W*$|^no (?:more|new)\b|^no \w+(?: \w+)?,? (?:in|on|please|anywhere)\b"
    r"|ないで(?!す|しょ)|ないこと|ないように|禁止|てはいけ|てはなら|[はち]ゃ?(?:ダメ|だめ)"
    r"|不可(?!能)|やめて|避け"
    r"|不要|不能|不得|不许|不准|(?<![特区分级类识个性])别[^的人]|避免|切勿|请勿"
    r"|지 ?마|지 ?말|금지|[면선는] ?안 ?[돼됩된]"
)
_NEGATION = (
    r"\b(?:no|not|never|none|nor|without|avoid\w*|instead|rather|reject\w*|forbid\w*|prohibit\w*"
    r"|disallow\w*|ban\w*|only|off.limits|un(?:touch|chang|modif)\w+|alone)\b|n't\b"
    r"|ない|なし|ず[、に。]|ません|禁止|不可|ダメ|避|不|无|没|勿|别|않|지 ?마|말|금지|없|안 "
)
_REQUIREMENT = (
    r"\b(?:must|always|shall|ha(?:ve|s) to|make sure|ensure|required?|prefer|rather|by default"
    r"|defaults? to|from now on|going forward|at most|no more than)\b"
    r"|^\W*(?:(?:and|but|also|please|actually|let'?s|we(?:'ll| will)?|just),? )*"
    r"(?:only|use|keep|stick|leave)\b"
    r"|必ず|絶対|常に|必須|方針|統一|今後|を使[っうい]"
    r"|必须|务必|一律|总是|始终|统一|只[能用]|改[用成为]|采用|默认|以后|要用"
    r"|반드시|항상|절대|앞으로|유지|사용[하해]"
)
_WISH = (
    r"\b(?:should|ought|needs? to|instead|default|for now|i(?:'d| would) (?:like|love)"
    r"|(?:i|we) want|would be (?:good|nice|better)|decided|on purpose|no need)\b"
    r"|^\W*(?:(?:please|just|let'?s) )*(?:skip|ignore|omit|exclude)\b|\w, not (?!sure|yet)\w"
    r"|べき|にする|にして|にしま|でお願い|たいで|ほしい|欲しい|だけ|のみ"
    r"|应该|应当|使用|希望|保持|[해어아]야|기본|로 하|로 해"
)
_CHOICE = (
    r"\b(?:go(?:ing)? (?:with|for)|option \w|pick|choose|the (?:first|second|third"
    r"|former|latter))\b"
    r"|(?-i:(?<![\w'`/-])(?<![A-Z], )[B-E](?![\w'`/+#-]|, [A-Z]\b)"
    r"|^\(?[A1-9](?:[.,):]|$| is\b| it\b)|\bA\W*$)"
    r"|(?-i:(?:(?<![A-Za-z0-9])[A-E]|^[1-9]) ?(?:で|案|にし|が[い良]|으?로|안|번|吧))"
    r"|案[でに]|でいき|で行|方案|就用|选|번으로|안으로"
)
_ASSENT = (
    r"^\W*(?:y|yes|yeah|yep|yup|no|nope|sure|ok(?:ay)?|agreed?|correct|right|fine|lgtm"
    r"|(?:looks|sounds) (?:good|great|right)|はい|ええ|いいえ|それで|好|是|对|可以|네|예"
    r"|응|좋)(?![a-z])"
)
_REVERSAL = (
    r"\b(?:actually,|instead|never ?mind|scratch that|(?<!t )forget|changed? my mind"
    r"|on second thought"
    r"|no longer|switch|revert|undo|after all|now (?:ok|fine|allowed))(?!\w)"
    r"|やっぱり|やはり|撤回|取り消|改为|改成|算了|还是|대신|취소"
)
_DEFERRAL = (
    r"\b(?:not sure|later|undecided|haven'?t decided|don'?t know|think about|get back to|hold off"
    r"|not yet)\b|後で|あとで|保留|未定|以后再|再说|还没|나중에|보류"
)
_OPTION = (
    r"(?im)^[^\w\n]*(?:option |approach |案|方案)?{label}(?:[案안]|[.):）：、*]| [-–—(]|{bare}).*"
)
_SHORT_REPLY = 240


class Reversal(NamedTuple):
    position: int
    terms: set[str]
    is_rule: bool


def _search(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.replace("’", "'"), re.I))


def prohibits(clause: str) -> bool:
    return _search(_PROHIBITION, clause) and not _asks(clause)


def negates(passage: str) -> bool:
    return _search(_NEGATION, passage)


def binds(clause: str) -> bool:
    return prohibits(clause) or (_search(_REQUIREMENT, clause) and not _asks(clause))


def states_rule(clause: str) -> bool:
    """Binding, or a wish in the hedged words that people mostly use."""
    return binds(clause) or (_search(_WISH, clause) and not _asks(clause))


def is_choice(said: Said) -> bool:
    """An answer that picks one of the options that were offered."""
    if said.route == "answer":
        return True
    opening = said.text[:_SHORT_REPLY]
    return _search(_CHOICE, opening) and (bool(question(said)) or not _asks(opening))


def question(said: Said) -> str:
    """What a reply answered, for one that means nothing without it."""
    if said.route == "answer":
        return said.asked
    opening = said.text[:_SHORT_REPLY]
    if not (_search(_CHOICE, opening) or _search(_ASSENT, opening)):
        return ""
    parts = [*questions_in(said.asked)[-1:], chosen_option(said).replace("**", "")]
    return " ".join(filter(None, parts))


def questions_in(reply: str) -> list[str]:
    """The questions that a reply ends with."""
    sentences = [reply[start:end] for start, end in terms.clauses(reply)[-12:]]
    return [sentence.replace("**", "") for sentence in sentences if _asks(sentence)]


def is_settled(asked: str, later: list[Said]) -> bool:
    """Whether the next message answers a question, or a later one rules on its subject."""
    subject = terms.terms(asked)
    for index, said in enumerate(later):
        statements, stated = _statements(said.text[: _SHORT_REPLY * 2])
        shared = len(subject & stated)
        direct = index == 0 and asked in said.asked.replace("**", "")
        if direct and (shared or _search(_CHOICE, statements) or _search(_ASSENT, statements)):
            return True
        if shared >= max(2, len(subject) / 2) or (
            shared and states_rule(statements) and index == 0
        ):
            return True
    return False


@cache
def _statements(opening: str) -> tuple[str, set[str]]:
    """What a message states rather than asks or puts off, and the terms of that."""
    if _search(_DEFERRAL, opening):
        return "", set()
    sentences = [opening[start:end] for start, end in terms.clauses(opening)]
    statements = " ".join(sentence for sentence in sentences if not _asks(sentence))
    return statements, terms.terms(statements)


def chosen_option(said: Said) -> str:
    """The line of the question that describes the option picked."""
    label = re.search(r"(?<![A-Za-z0-9'#])([A-E1-9])(?![A-Za-z0-9'])", said.text[:_SHORT_REPLY])
    # "Option A: …" describes it; "Option A is simpler" will do only for want of that.
    for bare in ("$", " ") if label else ():
        if options := re.findall(_OPTION.format(label=label and label[1], bare=bare), said.asked):
            return str(options[-1]).strip(" -*#|")
    return ""


def reversals(said: list[Said]) -> list[Reversal]:
    """The messages that take something back in so many words."""
    openings = enumerate(one.text[: _SHORT_REPLY * 2] for one in said)
    return [
        Reversal(index, terms.terms(text), binds(text))
        for index, text in openings
        if _search(_REVERSAL, text)
    ]


def is_reversed(clause: str, later: list[Reversal]) -> bool:
    """They must share half its terms, and more than one unless a new rule takes its place."""
    own = terms.terms(clause)
    return any(
        len(own & reversal.terms) >= max(len(own) / 2, 1 if reversal.is_rule or len(own) < 2 else 2)
        for reversal in later
    )


def _asks(clause: str) -> bool:
    return clause.rstrip(" *_)\"'`").endswith(("?", "？"))
