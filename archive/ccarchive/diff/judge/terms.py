"""Text as clauses, and clauses as the terms that can be compared with a summary."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from ccarchive.base.text import CJK

Span = tuple[int, int]

_FUNCTION_WORDS = frozenset(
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
_ENDING = re.compile(r"(?:i[sz]ations?|ations?|i[sz](?:e[sd]?|ing)|ings?|ie[sd]|e[sd]|ly|[esy])$")
_STEM_LENGTH = 6
# Grammar, which a summary rewords: hiragana, Chinese particles and modals, Korean endings.
_CJK_GRAMMAR = (
    "[\u3041-\u309f]+|不要|不能|必须|应该|应当|可以|需要|我们|一下|[的了把被是和就吧吗呢请我你]"
    "|^(?:주세요|마세요|해|해줘|줘|좀|그리고)$"
    "|(?:하세요|합니다|입니다|습니다|한다|했다|하는|하고|하지|해야|에서|으로|[은는이가을를에의로와과도])$"
)
_WORD = re.compile(r"[^\W_]+")
_CJK_RUN = f"([{CJK}]+)"  # slow to compile, so only text beyond ASCII pays for it
_CLAUSE_END = re.compile(
    r"(?<=[.!?;])\s+|(?<=[。！？；])|\s*\n\s*|\s+[-–—]+\s+|, (?=but |and (?:never|don|always))"
)
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.S)
_SCRIPTS = {"HIRAGANA": "ja", "KATAKANA": "ja", "KATAKANA-HIRAGANA": "ja", "HANGUL": "ko"}


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def squeeze(text: str) -> str:
    """Without case, spacing or punctuation, for finding quotations."""
    return re.sub(r"[\W_]+", "", fold(text))


def clauses(text: str, limit: int | None = None) -> list[Span]:
    """Sentences and list items. Fenced code is what the user showed, not what they said."""
    prose = _FENCE.sub(lambda match: "\n" * len(match[0]), text[:limit])
    spans, start = [], 0
    for match in _CLAUSE_END.finditer(prose + "\n"):
        if piece := prose[start : match.start()].strip():
            first = prose.index(piece, start)
            spans.append((first, first + len(piece)))
        start = match.end()
    return spans or [(0, len(text[:limit]))]


def terms(text: str) -> set[str]:
    return {term for word in _words(text) for term in _terms_of(word)}


def is_cjk(term: str) -> bool:
    return not term.isascii() and bool(re.match(_CJK_RUN, term))


def language(text: str) -> str:
    """Coarse, as it only has to tell whether two texts can be compared word for word."""
    words = _words(text[:20_000])
    scripts: Counter[str] = Counter()
    for word in words:
        if word.isascii():
            scripts["LATIN"] += word.isalpha()
        elif is_cjk(word):
            scripts.update(_script(character) for character in word)
        else:
            scripts[_script(word[0])] += 1
    if scripts["ja"]:
        scripts["ja"] += scripts.pop("CJK", 0)
    main = max(scripts, key=scripts.__getitem__, default="LATIN")
    if main != "LATIN":
        return main
    # The shortest function words are words in other languages too.
    english = sum(len(word) > 2 and word in _FUNCTION_WORDS for word in words)
    return "LATIN" if len(words) >= 8 and not english and not text.isascii() else "en"


def _words(text: str) -> list[str]:
    found: list[str] = []
    for word in _WORD.findall(fold(text)):
        found += [word] if word.isascii() else filter(None, re.split(_CJK_RUN, word))
    return found


def _script(character: str) -> str:
    name = unicodedata.name(character, "?").split()[0]
    return _SCRIPTS.get(name, name)


@lru_cache(maxsize=1 << 16)
def _terms_of(word: str) -> tuple[str, ...]:
    if is_cjk(word):
        runs = re.split(_CJK_GRAMMAR, word)
        return tuple(run[i : i + 2] for run in runs for i in range(max(len(run) - 1, 1)) if run)
    if word in _FUNCTION_WORDS or (len(word) == 1 and not word.isdigit()):
        return ()
    if not word.isalpha():
        return (word,)
    stem = _ENDING.sub("", word)
    stem = stem if len(stem) >= 3 else word
    return (re.sub(r"(.)\1$", r"\1", stem)[:_STEM_LENGTH],)
