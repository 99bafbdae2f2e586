"""Cards on a terminal: Markdown rendered, code highlighted, edits as diffs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import ClassVar

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from ccarchive.base import times
from ccarchive.base.text import count, harmless, one_line, shorten
from ccarchive.views import conversation, labels, syntax, tools
from ccarchive.views.cards import Card, Outcome
from ccarchive.views.tools import DiffRow, Tool

# The terminal's own colours on its own background, so that light and dark ones both work.
_THEME = Theme(
    {
        "markdown.code": "cyan",
        "markdown.h1": "bold underline",
        "markdown.h2": "bold underline",
        "markdown.h3": "bold",
        "markdown.block_quote": "italic",
    }
)
_COLOURS = {"user": "cyan", "assistant": "green", "summary": "yellow"}
_DIFF_STYLES = {"-": "red", "+": "green", " ": "dim", "…": "dim"}
_FOLDED_DIFF_ROWS = 24
_PARSER = syntax.markdown_parser()


@cache
def console(columns: int) -> Console:
    return Console(width=columns, theme=_THEME, force_terminal=True, color_system="standard")


def lines(shown: Iterable[Card], columns: int, whole: bool, focus: int | None) -> Iterator[str]:
    """Rendered as they are asked for, so a pager opens at once. `focus` is never folded."""
    screen, last_day = console(columns), ""
    for card in shown:
        day = conversation.day_of(card.time)
        with screen.capture() as captured:
            if day and day != last_day:
                screen.print(Text(f"── {day}", "dim"))
                last_day = day
            screen.print(renderable(card, whole or card.is_from(focus), f"--line {card.line}"))
        for row in captured.get().split("\n"):
            yield row.rstrip(" ")


def renderable(card: Card, whole: bool, advice: str, longest: int | None = None) -> RenderableType:
    """`advice` says how to get what is hidden. Even a `whole` text stops at `longest`."""
    if card.kind == "compaction":
        mark = f"══ {one_line(card.text)} · {times.clock(card.time)} · L{card.line} ══"
        return Text(mark, "yellow")
    body = _Body(whole or card.kind in labels.TALK, longest)
    if card.tool:
        body.add_tool(card.tool)
    elif card.is_markdown:
        body.add_markdown(card.text)
    elif card.kind == "user":
        body.add_plain(card.text, "")
    else:
        body.add_plain(card.text, "dim")
    if card.outcome:
        body.add_outcome(card.outcome, card.tool)
    if card.images and "[image]" not in card.text:
        body.add_plain(f"[{count(len(card.images), 'image')}]", "dim")
    if body.hidden:
        body.parts.append(Text(f"… {count(body.hidden, 'more character')}: {advice}", "dim"))
    return Group(_caption(card), Padding(Group(*body.parts), (0, 0, 0, 2)))


def markdown(text: str) -> RenderableType:
    text = harmless(text)
    if not syntax.is_worth_parsing(text):
        return Text(text)
    return _Markdown(text)


def code(text: str, language: str) -> Text:
    text = harmless(text).expandtabs(4)
    lexer = syntax.lexer_for(text, language)
    if lexer is None:
        return Text(text)
    highlighted = Syntax("", lexer, theme="ansi_dark", word_wrap=True).highlight(text)
    highlighted.justify = "default"
    return highlighted


def diff(rows: Iterable[DiffRow]) -> Text:
    return Text("\n").join(
        Text(f"{row.sign} {harmless(row.text).expandtabs(4)}", _DIFF_STYLES[row.sign])
        for row in rows
    )


def _caption(card: Card) -> Text:
    caption = Text(no_wrap=True, overflow="ellipsis")
    caption.append(f"L{card.line} {times.clock(card.time)} ", "dim")
    caption.append(one_line(card.speaker), f"bold {_COLOURS.get(card.kind, '')}")
    if card.outcome and card.failed:
        caption.append(f" ✗ {card.outcome.verdict}", "bold red")
    if card.tool and card.tool.path:
        caption.append(f" {shorten(card.tool.headline, 200)}")
    return caption


class _Body:
    """Gathers what lies under a caption, and counts what folding hides."""

    def __init__(self, whole: bool, longest: int | None) -> None:
        self.whole, self.longest = whole, longest
        self.parts: list[RenderableType] = []
        self.hidden = 0

    def add_plain(self, text: str, style: str) -> None:
        if text:
            self.parts.append(Text(harmless(self._folded(text)), style))

    def add_markdown(self, text: str) -> None:
        if self.whole:
            self.parts.append(markdown(self._folded(text)))
        else:
            self.add_plain(text, "dim")

    def add_tool(self, tool: Tool) -> None:
        if tool.code:
            self.parts.append(code(self._folded(tool.code).rstrip(), tool.language))
        if rows := tool.diff_rows():
            self._add_diff(rows)
        self.add_plain(tool.arguments, "dim")
        if tool.markdown:
            self.add_markdown(tool.markdown)

    def add_outcome(self, outcome: Outcome, tool: Tool | None) -> None:
        if tool and tool.changes_a_file and not outcome.failed and not self.whole:
            return  # it says only that the file was changed
        if outcome.note:
            self.parts.append(Text(one_line(outcome.label), "italic"))
        if outcome.failed:
            self.add_plain(f"⎿ {outcome.text}", "red")
        elif tool and tool.answers_in_markdown:
            self.parts.append(Text("⎿", "dim"))
            self.add_markdown(outcome.text)
        else:
            self.add_plain(f"⎿ {outcome.text}", "dim")

    def _add_diff(self, rows: list[DiffRow]) -> None:
        if self.whole or len(rows) <= _FOLDED_DIFF_ROWS:
            self.parts.append(diff(rows))
            return
        self.parts += [diff(rows[:_FOLDED_DIFF_ROWS]), Text(f"{tools.tally(rows)} in all", "dim")]
        self.hidden += sum(len(row.text) + 1 for row in rows[_FOLDED_DIFF_ROWS:])

    def _folded(self, text: str) -> str:
        if self.whole:
            shown = text[: self.longest]
        else:
            shown = conversation.folded(text)
        self.hidden += len(text) - len(shown)
        return shown


class _CodeBlock(CodeBlock):
    """Without rich's frame and background, so that the code can be selected and copied."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(code(str(self.text).rstrip(), self.lexer_name), (0, 0, 0, 2))


class _Table(TableElement):
    """A cell too narrow for a word breaks it; rich would cut it short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    """Parsed as pages are: rich's own parser would drop whatever looks like an HTML tag."""

    elements: ClassVar = Markdown.elements | {
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for block in self.parsed:
            for token in block.children or ():
                if token.type == "softbreak":
                    token.type = "hardbreak"  # Claude means the line breaks that it writes
