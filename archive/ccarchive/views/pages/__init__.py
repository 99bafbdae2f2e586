"""Self-contained HTML pages. Jinja escapes all text, and a content policy forbids any request."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from ccarchive.base import system, times
from ccarchive.base.text import count, harmless, shorten
from ccarchive.transcript.records import Image
from ccarchive.views import labels, tools
from ccarchive.views.cards import Card
from ccarchive.views.pages import markup

if TYPE_CHECKING:
    from ccarchive.views.pages.report import Report

# No SVG: it is a document, which can hold scripts and addresses.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class Conversation:
    title: str
    subtitle: list[str]
    session: str
    commands: dict[str, str]
    cards: Iterable[Card]


def is_ours(path: str) -> bool:
    """A page that was made here can be made again, so replacing it loses nothing."""
    try:
        with system.open_regular(path) as file:
            return b'<meta name="generator" content="ccarchive">' in file.read(300)
    except OSError:
        return False


def conversation_page(page: Conversation) -> Iterator[str]:
    return _render("conversation.html", page)


def report_page(page: Report) -> Iterator[str]:
    return _render("report.html", page)


def _render(template: str, page: Conversation | Report) -> Iterator[str]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ccarchive.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_harmless,
    )
    environment.filters.update(
        dated=times.dated,
        shorten=shorten,
        counted=count,
        markdown=markup.markdown,
        code=markup.code,
        diff=markup.diff,
        tally=tools.tally,
    )
    environment.tests["showable"] = _is_showable
    folder = resources.files("ccarchive.views") / "templates"
    script = (folder / "page.js").read_text("utf-8")
    return environment.get_template(template).generate(
        page=page,
        kinds=labels.KINDS,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup((folder / "page.css").read_text("utf-8")),
    )


def _harmless(value: object) -> object:
    if type(value) is str:
        return harmless(value)
    return value


def _is_showable(image: Image) -> bool:
    return image.media_type in _IMAGE_TYPES and bool(image.data)
