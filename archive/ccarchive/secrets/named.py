"""Values that their name gives away: `password: …`, `API_KEY=…`, `--token …`."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from ccarchive.secrets.finding import PASSWORD, Finding, could_be_password, is_key, is_mixed
from ccarchive.secrets.spans import Span

SECRET, KEY = "named secret", "named key"

_QUOTE = r"\\{0,3}[\"'`]"
_BLANK = r"[ \t]{0,40}"
_EQUALS = r"(?:: ?\w{1,12} =|:=|=>|=|:-?)(?![=:>])"
# A name and its value are either set, as in a settings file, or merely stand side by side.
_SET = (
    rf"(?:{_QUOTE}\]?|\*\*)?{_BLANK}{_EQUALS}(?:\*\*(?= ))?{_BLANK}",
    rf"{_QUOTE} value=",  # XML
    rf"{_QUOTE}?,?\r?\n[\s\d?+]{{0,40}}\"?value\"?: ",  # Kubernetes
    r">(?=[^<\s]{1,200}</)",  # XML
)
_BESIDE = (
    rf"{_QUOTE}(?:, ?|\)? (?:\|\||\?\?|or) )(?={_QUOTE})",  # an argument or a default
    rf"`?{_BLANK}\|\|?{_BLANK}",  # a table
    r"(?: (?:is|was|to|is now):?)? {1,4}",  # a sentence or an option
)
_KEYWORDS = (b"pass", b"pw", b"secret", b"token", b"key", b"credential", b"auth")
_AFTER_KEYWORD = re.compile(
    rf"([\w.-]{{0,40}})(?:({'|'.join(_SET)})|{'|'.join(_BESIDE)})(?=\S{{4}})".encode()
)
_IN_NAME = (string.ascii_lowercase + string.digits + "_.-").encode()
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUOTED = re.compile(r"[bru]?(\\{0,3}[\"'`])(.{4,4000}?)(?<!\\)\1")
_NEXT_SETTING = r"[;&,]\w{1,40}(?: \w{1,20}){0,3}="
_BARE = re.compile(
    rf"(?:(?!{_NEXT_SETTING}|</|\\[nrt\"'\\])[^\s\"'`\u3000-\u9fff\uff00-\uffef]){{4,100}}"
    r"[A-Za-z0-9_+/.~%-]*(?:==?)?"
)
# A call, an index, a generic type or an attribute.
_CODE = re.compile(r"[&*!@(\[{]*[A-Za-z_][A-Za-z_.:?!]*(?:\d\d)?(?:[(\[<]|\.[A-Za-z_]\w*\W*$)")
_LINE_END = re.compile(r"[ \t]{0,40}(?:#|\r|\n|\\n|\Z)")

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "requirepass")
_PASSWORD_WORDS = {"pass", "pwd", "pw"}
_KEY_ENDINGS = ("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "authkey")
_KEY_WORDS = {"key", "credential", "credentials", "auth"}
# With one of these the setting is about a secret, or is a key of another sort.
_ABOUT = re.compile(
    r"(?:id|name|file|path|dir|url|uri|endpoint|type|length|size|count|limit|prefix|header|field"
    r"|label|error|hash|env|var|mode|policy|ref|arn|format|at|ttl|version|input|required|message"
    r"|address|provider|method|domain|host|user|username|email|pattern|regex|expiry|usage)s?"
)
_OTHER_KEYS = re.compile(
    r"(?:public|pub|publishable|cache|primary|foreign|sort|site|partition|idempotency|object|row"
    r"|query|host) key|(?:page|next|continuation) token"
)
_SECRET_KEYS = {
    *("api", "access", "private", "account", "master", "signing", "encryption", "license"),
    *("app", "service", "admin", "subscription", "client", "shared", "auth", "secret"),
}


def find(text: str, narrow: bytes) -> Iterator[Finding]:
    """`narrow` is the text with one byte for each character."""
    lowered = narrow.lower()
    for keyword, rest in _names(lowered):
        name = text[_name_start(lowered, keyword) : rest.end(1)]
        if kind := kind_of(name):
            separator = text[rest.start(2) : rest.end(2)]
            if span := _value(text, rest.end(), kind, name, separator):
                yield Finding(kind, [span])


def _names(lowered: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Where each keyword stands that a value may follow, and what lies between the two."""
    for keyword in _KEYWORDS:  # one at a time is far faster than a choice between them
        for found in re.finditer(keyword, lowered):
            if rest := _AFTER_KEYWORD.match(lowered, found.end()):
                yield found.start(), rest


def _name_start(lowered: bytes, keyword: int) -> int:
    before = lowered[max(keyword - 60, 0) : keyword]
    return keyword - len(before) + len(before.rstrip(_IN_NAME))


@lru_cache(4096)
def kind_of(name: str) -> str | None:
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or _ABOUT.fullmatch(words[-1]) or _OTHER_KEYS.fullmatch(" ".join(words[-2:])):
        return None
    last_words = [word.lower() for word in _WORD.findall(name.rpartition(".")[2])]
    if any(word.endswith(_PASSWORD_ENDINGS) for word in last_words):
        return PASSWORD
    if words[-1] in _PASSWORD_WORDS and name not in ("PASS", "Pass"):
        return PASSWORD
    if any(word.endswith(_KEY_ENDINGS) for word in last_words):
        return SECRET
    if "key" in last_words and _SECRET_KEYS.intersection(words):
        return SECRET
    if words[-1] in _KEY_WORDS:
        return KEY
    return None


def _value(text: str, start: int, kind: str, name: str, separator: str) -> Span | None:
    """`separator` is empty where the name and the value only stand side by side."""
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(2)
        is_literal = bool(separator) or (name.isupper() and quoted[1] != "`")
    elif bare := _BARE.match(text, start):
        span = (start, start + len(bare[0].rstrip(",;.:)]}")))
        ends_line = _LINE_END.match(text, span[1]) is not None
        in_environment = name.isupper() and separator == "="
        if _CODE.match(bare[0]) and not in_environment:
            return None
        is_literal = separator in ("=", ">") or (bool(separator) and ends_line)
    else:
        return None
    if _is_secret(text[span[0] : span[1]], kind, name, separator, is_literal):
        return span
    return None


def _is_secret(value: str, kind: str, name: str, separator: str, is_literal: bool) -> bool:
    """A value that is no literal may be a variable, or the next word of a sentence."""
    if kind == KEY:
        return bool(separator) and is_key(value, 20)
    if kind == SECRET:
        chosen = name.isupper() and bool(separator) and is_literal and len(value) >= 8
        return is_key(value, 12) or (chosen and could_be_password(value))
    if not could_be_password(value):
        return False
    if name.lower() in _PASSWORD_WORDS:  # arguments are passed, and `pwd` prints a folder
        return bool(separator) and (separator == "=" or is_mixed(value))
    return is_literal or is_mixed(value) or name.startswith("--") or name == "requirepass"
