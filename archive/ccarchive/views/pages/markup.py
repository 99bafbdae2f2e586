"""Transcript text as HTML. Only this module marks text as safe, and it escapes all of it first."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup
from pygments import token

from ccarchive.base.text import harmless
from ccarchive.views import syntax
from ccarchive.views.tools import DiffRow

_ROW_TAGS = {"-": "del", "+": "ins", " ": "span", "…": "span"}
# The first that holds a token gives its class in page.css.
_TOKEN_CLASSES = (
    (token.Comment, "c"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Builtin, "f"),
    (token.Name.Decorator, "f"),
    (token.Name.Tag, "f"),
    (token.Generic.Heading, "k"),
    (token.Generic.Subheading, "k"),
    (token.Generic.Inserted, "gi"),
    (token.Generic.Deleted, "gd"),
)


def markdown(text: str) -> Markup:
    text = harmless(text)
    if not syntax.is_worth_parsing(text):
        return Markup(f'<p class="verbatim">{escape(text)}</p>')
    return Markup(_parser().render(text))


def code(text: str, language: str) -> Markup:
    text = harmless(text)
    lexer = syntax.lexer_for(text, language)
    if lexer is None:
        return Markup(escape(text, quote=False))
    pieces = []
    for name, run in groupby(lexer.get_tokens(text), key=lambda found: _token_class(found[0])):
        words = escape("".join(piece for _, piece in run), quote=False)
        if name:
            words = f'<span class="{name}">{words}</span>'
        pieces.append(words)
    return Markup("".join(pieces))


def diff(rows: Sequence[DiffRow]) -> Markup:
    """Where as many lines come as go, the part of each that changed is emphasised."""
    pieces: list[str] = []
    for _, group in groupby(rows, key=lambda row: row.sign in "-+"):
        pieces += _diff_block(list(group))
    return Markup("".join(pieces))


def _diff_block(rows: list[DiffRow]) -> Iterator[str]:
    removed = [harmless(row.text) for row in rows if row.sign == "-"]
    added = [harmless(row.text) for row in rows if row.sign == "+"]
    if removed and len(removed) == len(added):
        texts = [*map(_against, removed, added), *map(_against, added, removed)]
    else:
        texts = [escape(harmless(row.text), quote=False) for row in rows]
    for row, text in zip(rows, texts, strict=True):
        tag = _ROW_TAGS[row.sign]
        yield f"<{tag}>{row.sign} {text}\n</{tag}>"


def _against(line: str, other: str) -> str:
    start = _shared_start(line, other)
    end = len(line) - _shared_start(line[start:][::-1], other[start:][::-1])
    if not (line[:start] + line[end:]).strip():
        return escape(line)
    return f"{escape(line[:start])}<em>{escape(line[start:end])}</em>{escape(line[end:])}"


def _shared_start(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are not paths


@cache
def _token_class(kind: token._TokenType) -> str:
    return next((name for family, name in _TOKEN_CLASSES if family in kind.split()), "")


class _Renderer(RendererHTML):
    """A link leads only to the web, and only when it is clicked; an image is never loaded."""

    def link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        address = str(tokens[index].attrs["href"])
        if re.match(r"(?i)https?://", address):
            return f'<a href="{escape(address)}" title="{escape(address)}" rel="noreferrer">'
        return f'<a title="{escape(address)}">'

    def image(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        image = tokens[index]
        return escape(f"[image: {image.content} {image.attrs['src']}]")

    def fence(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        block = tokens[index]
        language = block.info.strip().partition(" ")[0]
        return f'<pre class="code">{code(block.content.rstrip(), language)}</pre>'

    def heading_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        # A reply's headings must not join the page's own in a screen reader's list.
        return f'<p class="heading {tokens[index].tag}">'

    def heading_close(self, *_: object) -> str:
        return "</p>"


@cache
def _parser() -> MarkdownIt:
    parser = syntax.markdown_parser()
    parser.renderer = _Renderer(parser)
    return parser
