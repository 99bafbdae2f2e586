"""What was done, day by day."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby

from ccarchive.base import times
from ccarchive.base.text import count, one_line, shorten, width
from ccarchive.sessions.activity import Activity
from ccarchive.transcript import titles
from ccarchive.views import listings
from ccarchive.views.terminal import paint

_MOST_REQUESTS = 4
_INDENT = " " * 4


def listing(found: list[Activity], short: Callable[[str], str], columns: int) -> list[str]:
    rows = []
    for day, activities in groupby(found, key=lambda activity: activity.day):
        heading = f"{day:%A %Y-%m-%d}"
        if name := times.day_name(day):
            heading += f" ({name})"
        rows.append(paint(heading, "bold"))
        for activity in activities:
            rows += [*_session(activity, one_line(short(activity.session.id)), columns), ""]
    return rows[:-1]


def _session(activity: Activity, label: str, columns: int) -> Iterator[str]:
    hours = f"{times.clock(activity.first)}–{times.clock(activity.last)}"
    title = shorten(listings.title(activity.session), max(columns - width(label) - 17, 10))
    yield f"  {paint(hours, 'dim')}  {paint(label, 'yellow')}  {title}"
    room = columns - len(_INDENT)
    # Claude Code records "HEAD" where there is no branch, or no repository at all.
    branches = [branch for branch in activity.branches if branch != "HEAD"]
    place = " · ".join([activity.session.project.name, *branches])
    yield _INDENT + paint(shorten(place, room), "dim")
    telling = [text for text in activity.asked if not titles.is_vague(text)] or list(activity.asked)
    for text in telling[:_MOST_REQUESTS]:
        yield f"{_INDENT}{paint('>', 'cyan')} {shorten(text, room - 2)}"
    if rest := len(activity.asked) - len(telling[:_MOST_REQUESTS]):
        yield _INDENT + paint(f"  and {count(rest, 'more message')}", "dim")
    if activity.files:
        names = [path.replace("\\", "/").rpartition("/")[2] for path in activity.files]
        changed = f"Changed {count(len(names), 'file')}: {', '.join(dict.fromkeys(names))}"
        yield _INDENT + paint(shorten(changed, room), "green")
