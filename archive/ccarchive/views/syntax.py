"""The Markdown and the highlighting that pages and terminals share, and their bounds."""

from __future__ import annotations

from functools import cache

from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# Beyond these, text is shown as it is: both libraries are slow, some lexers very on a long line.
_LONGEST_MARKDOWN = 100_000
_LONGEST_CODE = 20_000
_LONGEST_CODE_LINE = 1_000


class _Parser(MarkdownIt):
    def normalizeLinkText(self, link: str) -> str:
        """As it was written: decoding %1B would let a link send codes to the terminal."""
        return link


def markdown_parser() -> MarkdownIt:
    """Raw HTML stays text. So do entities and link definitions, which would vanish if parsed."""
    parser = _Parser("js-default", {"html": False, "breaks": True})
    return parser.disable(["entity", "reference"])


def is_worth_parsing(text: str) -> bool:
    return len(text) <= _LONGEST_MARKDOWN


def lexer_for(code: str, language: str) -> Lexer | None:
    """`language` is a name, as after a Markdown fence, or a file's extension."""
    name = _lexer_names().get(language.lower())
    if name is None or len(code) > _LONGEST_CODE:
        return None
    if max(map(len, code.split("\n"))) > _LONGEST_CODE_LINE:
        return None
    return _lexer(name)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, ensurenl=False)


@cache
def _lexer_names() -> dict[str, str]:
    """Pygments' own look-ups search the installed packages for plugins at every miss."""
    by_extension: dict[str, str] = {}
    by_name: dict[str, str] = {}
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        for name in names:
            by_name[name] = names[0]
        for pattern in patterns:
            if names:
                by_extension.setdefault(pattern.removeprefix("*."), names[0])
    return by_extension | by_name
