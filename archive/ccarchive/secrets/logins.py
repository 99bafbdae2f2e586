"""Credentials that their place gives away: in an address, a header or a well-known command."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ccarchive.secrets.finding import PASSWORD, Finding, could_be_password, is_key

_ARGUMENT = r"""(?:'([^'\n]{4,200})'|"([^"\n]{4,200})"|([^\s'"`\\]{4,200}))"""
_UP_TO = r"[^\n|;&]{0,200}? "
# Each begins with fixed characters, which makes the search fast. The last group is the value.
_PASSWORDS = [
    r"""://[^\s/:@"'<>]{0,100}:([^\s/"'<>]{4,200})@(?=[\w\[$])""",
    rf"mysql(?:dump|admin)?(?= ){_UP_TO}-p{_ARGUMENT}",
    rf"mariadb(?= ){_UP_TO}-p{_ARGUMENT}",
    rf"redis-cli(?= ){_UP_TO}-a {_ARGUMENT}",
    rf"docker login(?= ){_UP_TO}-p {_ARGUMENT}",
    rf"sshpass -p ?{_ARGUMENT}",
    r"""curl(?= )(?:[^\n|;&]|\\\n){0,300}? (?:-u|--user) ['"]?[^\s:]{1,100}:([^\s'"`\\]{4,200})""",
    r"""ConvertTo-SecureString (?:-String )?['"]([^'"\n]{4,200})['"]""",
    r'''psk="([^"\n]{8,63})"''',
    rf"IDENTIFIED (?:WITH \w{{1,40}} )?BY {_ARGUMENT}",
    r"identified (?:with \w{1,40} )?by '([^'\n]{4,200})'",
    r"machine \S{1,200}\s{1,9}login \S{1,200}\s{1,9}password (\S{4,200})",
    rf"gh secret set(?= ){_UP_TO}(?:-b|--body) {_ARGUMENT}",
    *(rf"{word} ?[:：は是] ?([!-~]{{6,200}})" for word in ("パスワード", "密码", "비밀번호")),
    r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(\S{4,200})",
]
_BEFORE_GO_ADDRESS = re.compile(r"\w:([^\s:\"'`]{4,100})\Z")
_KEYS = [
    r"earer(?<=[Bb]earer) {1,4}([\w.~+/=|-]{12,})",
    r"uthorization[\\\"']{0,4} ?[:=] ?[\\\"']{0,4}(?:[A-Za-z-]{3,12} )?([\w.~+/=:-]{12,})",
    r"sig(?<=[?&;]sig)=([\w%+/=-]{20,})",
    r"AKIA[0-9A-Z]{16}[\s,:|\"']{1,9}([A-Za-z0-9+/]{40})",
    r"Signature=([\w%+/=~-]{20,})",
]
_COOKIES = re.compile(r"ookie[\"']?: ([^\n]{1,4000})")
_COOKIE = re.compile(r"=([\w%.+/:-]{16,}=*)")


def find(text: str) -> Iterator[Finding]:
    for match in _password_places(text):
        value = match.lastindex or 0
        if could_be_password(match[value]):
            yield Finding(PASSWORD, [match.span(value)])
    for match in _key_places(text):
        if is_key(match[1], 12):
            yield Finding("HTTP credential", [match.span(1)])


def _password_places(text: str) -> Iterator[re.Match[str]]:
    for pattern in _PASSWORDS:
        yield from re.finditer(pattern, text)
    for address in re.finditer(r"@tcp\(", text):
        if match := _BEFORE_GO_ADDRESS.search(text, max(address.start() - 102, 0), address.start()):
            yield match


def _key_places(text: str) -> Iterator[re.Match[str]]:
    for pattern in _KEYS:
        yield from re.finditer(pattern, text, re.ASCII)
    for cookies in _COOKIES.finditer(text):
        yield from _COOKIE.finditer(text, *cookies.span(1))
