"""Times: stored in UTC, typed and shown in the local zone."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta

from ccarchive.base.errors import BadInputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "mo": 2592000, "y": 31536000}
_DURATION = (
    r"(\d{1,6}(?:\.\d+)?) ?(mo|[smhdwy])"
    r"(?:ec(?:ond)?|in(?:ute)?|our|r|ay|eek|nth|ear)?s?(?: ago)?"
)
_CLOCK = r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?"
NEARBY = timedelta(hours=2)  # "around 14:00" of a session that ended at 13:50
_FORMS = "14:05, 2pm, 2h, 3d, yesterday, 'yesterday 14:05' or 2027-01-31T14:05"


def stamp(seconds: float | None = None) -> str:
    """The stored form, which sorts as text."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return stamp_of(moment)


def stamp_of(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(stored: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(stored or "").astimezone()
    except (ValueError, OverflowError, OSError):
        return None
    return moment if 1971 <= moment.year < 9000 else None


def normal(text: str | None) -> str | None:
    """A transcript's timestamp in the stored form, or None if it is not a time."""
    moment = local(text)
    return stamp_of(moment) if moment else None


def clock(stored: str | None) -> str:
    moment = local(stored)
    return f"{moment:%H:%M}" if moment else "--:--"


def dated(stored: str | None) -> str:
    moment = local(stored)
    return f"{moment:%Y-%m-%d %H:%M}" if moment else "undated"


def friendly(stored: str | None) -> str:
    moment = local(stored)
    day = {0: "today", 1: "yesterday"}.get((date.today() - moment.date()).days) if moment else None
    return f"{day} {clock(stored)}" if day else dated(stored)


def parse(typed: str, latest: str | None = None, end: bool = False, not_before: str = "") -> str:
    """A time as people type it, in the stored form.

    A bare clock time is its last occurrence up to `latest` (default: now), or its first
    from `not_before`. With `end`, a day or a minute means its last instant, not its first.
    """
    import unicodedata

    text = " ".join(unicodedata.normalize("NFKC", typed).lower().split())
    try:
        anchor = local(latest) or datetime.now().astimezone()
        if earliest := local(not_before):
            anchor = earliest + timedelta(days=1, seconds=-1)
        elif latest:
            anchor += NEARBY
        start, length = _period(text, anchor)
        return stamp_of(start + max(length - timedelta(milliseconds=1), timedelta()) * end)
    except (ValueError, OverflowError, OSError):
        raise BadInputError(f"Cannot read {typed!r} as a time. Use a form like {_FORMS}.") from None


def _period(text: str, latest: datetime) -> tuple[datetime, timedelta]:
    if text == "now":
        return datetime.now(UTC), timedelta()
    if match := re.fullmatch(_DURATION, text):
        ago = timedelta(seconds=float(match[1]) * _UNITS[match[2]])
        return datetime.now(UTC) - ago, timedelta()
    day = None
    if match := re.match(r"(today|yesterday)(?: at)? ?", text):
        day = date.today() - timedelta(days=match[1] == "yesterday")
    elif match := re.match(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[t ]|$)", text):
        day = date(*map(int, match.groups()))
    rest = text[match.end() :] if match else text
    if day and not rest:
        start, end = (datetime.combine(d, time()).astimezone() for d in (day, day + timedelta(1)))
        return start, end - start
    match = re.fullmatch(_CLOCK, rest)
    if not match or not (match[2] or match[4]):
        if day is None:
            raise ValueError(text)
        exact = time.fromisoformat(rest.upper())
        return datetime.combine(day, exact), timedelta(seconds=not exact.microsecond)
    hour = int(match[1])
    if match[4]:
        if not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + 12 * (match[4] == "pm")
    on_clock = time(hour, int(match[2] or 0), int(match[3] or 0))
    day = day or latest.date() - timedelta(days=on_clock > latest.time())
    return datetime.combine(day, on_clock), timedelta(seconds=1 if match[3] else 60)
