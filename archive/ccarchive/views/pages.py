"""Self-contained HTML pages. Jinja escapes all text, and a content policy forbids any request."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from ccarchive.base import system, times
from ccarchive.base.text import count, harmless, shorten
from ccarchive.views import conversation, labels
from ccarchive.views.conversation import Passage

if TYPE_CHECKING:
    from ccarchive.diff.lost import Lost
    from ccarchive.sessions.changes import Diff


def is_ours(path: str) -> bool:
    """A page that was made here can be made again, so replacing it loses nothing."""
    try:
        with system.open_regular(path) as file:
            return b'<meta name="generator" content="ccarchive">' in file.read(300)
    except OSError:
        return False


def conversation_page(title: str, shown: Iterable[Passage]) -> Iterator[str]:
    return _render("conversation.html", title=title, passages=shown)


def change_page(change: Diff) -> Iterator[str]:
    removal = change.removal
    before = {
        kind: sum(len(r.text) for r in removal.before if r.kind == kind) for kind in labels.KINDS
    }
    after = {
        kind: sum(len(r.text) for r in removal.kept if r.kind == kind) for kind in labels.KINDS
    }
    after["summary"] += len(removal.summary)
    own = change.lines_of or change.session
    present = {record.line for record in removal.before}
    places = {
        item.said: f"L{item.said.line}"
        if item.session == own and item.said.line in present
        else f"earlier-{index}"
        for index, item in enumerate(change.losses.lost)
    }
    earlier = [item for item in change.losses.lost if places[item.said].startswith("earlier")]
    return _render(
        "change.html",
        title=change.title or change.session,
        change=change,
        labels=labels,
        bars={"Before": before, "After": after},
        scale=max(sum(before.values()), sum(after.values()), 1),
        places=places,
        earlier=sorted(earlier, key=lambda item: (item.said.time or "", item.said.line)),
        removed=conversation.passages(removal.removed, {}),
        kept=conversation.passages(removal.kept, {}),
        pieces=_pieces,
    )


def _pieces(item: Lost) -> Iterator[tuple[str, bool]]:
    """The message in order, with whether each piece is a missing clause."""
    position = 0
    for start, end in item.missing:
        yield from ((item.said.text[position:start], False), (item.said.text[start:end], True))
        position = end
    yield item.said.text[position:], False


def _render(template: str, **values: Any) -> Iterator[str]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
    )
    environment.filters.update(dated=times.dated, shorten=shorten, counted=count)
    folder = resources.files(__package__) / "templates"
    script = (folder / "page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = Markup((folder / "page.css").read_text("utf-8"))
    return environment.get_template(template).generate(
        script=Markup(script), script_hash=digest, style=style, **values
    )
