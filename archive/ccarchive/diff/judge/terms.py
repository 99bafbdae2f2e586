"""Text as clauses, and clauses as the terms that can be compared with a summary."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from ccarchive.base.text import CJK

Span = tuple[int, int]

ENGLISH_FUNCTION_WORDS = frozenset(
    """a about above actually after again all already also am an and any are as at be because been
    before being both but by can cannot could d did didn do does doesn doing don done each either
    else even ever for from get go going got had has have he her here him his hm hmm how i if in
    into is isn it its just let lets like ll m may maybe me might more much must my need needs
    never no nor not now of oh ok okay on once one or other our out over please quite re really s
    she should shouldn so some still such sure t than thank thanks that the their them then there
    these they thing things think this those though to too u up us ve very want was we well were
    what when where whether which while who why will with won would yeah yep yes yet you your yup
    always guess look made make makes probably see take use used uses using
    """.split()  # noqa: SIM905
)
# French, Portuguese, Spanish, Italian and German, without their accents.
OTHER_FUNCTION_WORDS = frozenset(
    """au aux avec ca ce ces cette dans de des du elle en est et etre faire fais faut il je la le
    les mais moi ne nous ou oui pas peux pour qu que qui sont sur tu un une vous
    ao aos da das dos ela ele em essa esse esta este eu foi isso ja na nao nas nos para pela pelo
    pode por pra sao se sem sim tem um uma vamos voce con del el es esto hay las lo los pero una
    che di gli per sono auch auf aus bitte das dem den der die ein eine einen fur ich ist mit nicht
    noch oder sie sind und von wir zu
    immer jamais nie nunca sempre siempre toujours usa usar utilise utilize
    """.split()  # noqa: SIM905
)
_ENDING = r"(?:i[sz]ations?|ations?|i[sz](?:e[sd]?|ing)|ings?|ie[sd]|e[sd]|ly|[esy])$"
_STEM_LENGTH = 6
# Grammar, which a summary rewords: hiragana, Chinese particles and modals, Korean endings.
_CJK_GRAMMAR = (
    "[\u3041-\u309f]+|不要|不能|必须|应该|应当|可以|需要|我们|一下|[的了把被是和就吧吗呢请我你]"
    "|^(?:주세요|마세요|해|해줘|줘|좀|그리고)$"
    "|(?:하세요|합니다|입니다|습니다|한다|했다|하는|하고|하지|해야|에서|으로|[은는이가을를에의로와과도])$"
)
_WORD = re.compile(r"[^\W_]+")
_ACCENT = "[\u0300-\u036f]"
_CJK_RUN = f"([{CJK}]+)"  # slow to compile, so only text in those scripts pays for it
FIRST_CJK = "\u1100"
_SENTENCE_END = r"(?<=[.!?])(?<!\b[\dA-E]\.)(?<!\be\.g\.|\bi\.e\.)\s+|(?<=[。！？])|\s*\n\s*"
_CLAUSE_END = (
    _SENTENCE_END + r"|(?<=;)\s+|(?<=；)|\s+[-–—]+\s+"
    r"|, (?=but |mais |mas |pero |aber |and (?:never|don|always))"
)
_FENCE = r"(?s)```.*?(?:```|\Z)"


def fold(text: str) -> str:
    """Without case or accents, which people leave out and summaries put back."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


def squeeze(text: str) -> str:
    """Without case, spacing or punctuation, for finding quotations."""
    return "".join(_WORD.findall(fold(text)))


def without_code(text: str) -> str:
    """Fenced code is blanked, so that every position stays what it was."""
    return re.sub(_FENCE, lambda match: "\n" * len(match[0]), text)


def clauses(text: str) -> list[Span]:
    """Sentences, list items and the parts that a dash, a semicolon or a "but" sets off."""
    return _split(text, _CLAUSE_END)


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in _split(text, _SENTENCE_END)]


def _split(text: str, end: str) -> list[Span]:
    prose = without_code(text)
    spans, start = [], 0
    for match in re.finditer(end, prose + "\n"):
        piece = prose[start : match.start()].strip()
        if piece:
            first = prose.index(piece, start)
            spans.append((first, first + len(piece)))
        start = match.end()
    return spans


def words(text: str) -> list[str]:
    """Folded. A run of Japanese, Chinese or Korean characters is one word."""
    found: list[str] = _WORD.findall(fold(text))
    if text.isascii():
        return found
    parted = []
    for word in found:
        if max(word) < FIRST_CJK:
            parted.append(word)
        else:
            parted += filter(None, re.split(_CJK_RUN, word))
    return parted


def terms(text: str) -> set[str]:
    return set(terms_in_order(text))


@lru_cache(maxsize=1 << 12)
def terms_in_order(text: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(_terms_of, words(text))))


def is_cjk(word: str) -> bool:
    return word >= FIRST_CJK and bool(re.match(_CJK_RUN, word))


def pairs(run: str) -> list[str]:
    """Neighbouring characters, which stand in for words where no spaces part them."""
    return [run[index : index + 2] for index in range(len(run) - 1)] or [run]


@lru_cache(maxsize=1 << 16)
def _terms_of(word: str) -> tuple[str, ...]:
    if is_cjk(word):
        found = []
        for run in filter(None, re.split(_CJK_GRAMMAR, word)):
            found += pairs(run)
        return tuple(found)
    if word in ENGLISH_FUNCTION_WORDS or word in OTHER_FUNCTION_WORDS:
        return ()
    if not word.isalpha():
        return (word,)
    if len(word) == 1:
        return ()
    stem = re.sub(_ENDING, "", word)
    if len(stem) < 3:
        stem = word
    if stem[-1] == stem[-2]:
        stem = stem[:-1]
    return (stem[:_STEM_LENGTH],)


def language(text: str) -> str:
    """Coarse, as it only has to tell whether two texts can be compared word for word.

    Empty if the text is too short to tell.
    """
    found = words(text[:5000])
    signs = {
        "English": sum(len(word) > 2 and word in ENGLISH_FUNCTION_WORDS for word in found),
        "other Latin": sum(word in OTHER_FUNCTION_WORDS for word in found),
        "other script": sum(len(word.encode()) for word in found if not word.isascii()) // 6,
    }
    likeliest = max(signs, key=signs.__getitem__)
    if signs[likeliest] < 2:
        return ""
    return likeliest
