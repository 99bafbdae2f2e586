"""Whatever Markdown a transcript holds, both renderers give harmless text."""

import re
from html.parser import HTMLParser

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ccarchive.views import rendered, syntax
from ccarchive.views.pages import markup

PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "word",
        "日本",
        "# ",
        "> ",
        "- ",
        "1. ",
        "**",
        "_",
        "~~",
        "`",
        "\\",
    ),
    *(
        "```",
        "```html\n",
        "|",
        "| a |\n|---|\n",
        "---",
        "[",
        "](",
        ")",
        "![",
        "<",
        ">",
        '"',
        "&#27;",
    ),
    *("<img src=x>", "javascript:", "https://example.org/", "%1B", "\x1b", "\ud800"),
]
TAGS = "p a br hr em strong s code pre span ul ol li blockquote table thead tbody tr th td"
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        assert tag in TAGS.split()
        assert set(named) <= {"class", "href", "title", "rel", "start", "style"}
        assert named.get("href", "https://").startswith("https://")


@settings(max_examples=300)
@given(texts)
@example("[![badge](https://example.org/b.svg)](https://example.org/)")
@example("[a <https://example.org/> b](https://example.org/)")
@example("> " * 200 + "deep")
@example("- " * 200 + "deep")
def test_any_markdown_renders_harmlessly(text):
    Checker().feed(markup.markdown(text))
    rows = rendered.console(20).render_lines(rendered.markdown(text))
    assert not re.search(r"[\x00-\x1f]", "".join(piece.text for row in rows for piece in row))


def test_what_is_too_long_to_highlight_is_still_whole():
    assert syntax.lexer_for("x = 1", "py").name == "Python"
    line = "<b>" * 1000
    assert syntax.lexer_for(line, "html") is None
    assert markup.code(line, "html").unescape() == line
