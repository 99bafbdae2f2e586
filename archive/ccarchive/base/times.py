"""Times: stored in UTC, typed and shown in the local zone."""

from __future__ import annotations

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta

from ccarchive.base.errors import BadInputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "mo": 2592000, "y": 31536000}
_DURATION = (
    r"(\d{1,6}(?:\.\d+)?) ?(mo|[smhdwy])"
    r"(?:ec(?:ond)?|in(?:ute)?|our|r|ay|eek|nth|ear)?s?(?: ago)?"
)
_BARE_M = r"[\d.]+ ?M(?: ago)?"
_CLOCK = r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)? ?(?P<half>[ap]m)?"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NEARBY = timedelta(hours=2)  # "around 14:00" of a session that ended at 13:50
_FORMS = "14:05, 2pm, 2h, 3d, monday, yesterday, 'yesterday 14:05' or 2027-01-31T14:05"


def stamp(seconds: float | None = None) -> str:
    """The stored form, which sorts as text."""
    if seconds is None:
        return stamp_of(datetime.now(UTC))
    return stamp_of(datetime.fromtimestamp(seconds, UTC))


def stamp_of(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(stored: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(stored or "").astimezone()
    except (ValueError, OverflowError, OSError):
        return None
    if not 1971 <= moment.year < 9000:
        return None
    return moment


def normal(text: str | None) -> str | None:
    """A transcript's timestamp in the stored form, or None if it is not a time."""
    if moment := local(text):
        return stamp_of(moment)
    return None


def clock(stored: str | None) -> str:
    if moment := local(stored):
        return f"{moment:%H:%M}"
    return "--:--"


def dated(stored: str | None) -> str:
    if moment := local(stored):
        return f"{moment:%Y-%m-%d %H:%M}"
    return "undated"


def friendly(stored: str | None) -> str:
    moment = local(stored)
    if moment and (name := day_name(moment.date())):
        return f"{name} {clock(stored)}"
    return dated(stored)


def day_name(day: date) -> str | None:
    return {0: "today", 1: "yesterday"}.get((date.today() - day).days)


def parse(typed: str, latest: str | None = None, end: bool = False, not_before: str = "") -> str:
    """A time as people type it, in the stored form.

    A bare clock time is its last occurrence up to `latest` (default: now), or its first
    from `not_before`. With `end`, a day or a minute means its last instant, not its first.
    """
    if re.fullmatch(_BARE_M, typed.strip()):
        raise _minutes_or_months(typed)
    try:
        start, length = _period(_tidied(typed), _anchor(latest, not_before))
        if end and length:
            return _last_instant(start + length - timedelta(milliseconds=1))
        return stamp_of(start)
    except (ValueError, OverflowError, OSError):
        raise BadInputError(f"Cannot read {typed!r} as a time. Use a form like {_FORMS}.") from None


def span(since: str | None, until: str | None) -> tuple[str, str]:
    """The two ends of a typed range, in the stored form. An open end is empty."""
    start = end = ""
    if since:
        start = parse(since)
    if until:
        end = parse(until, end=True, not_before=start)
    return start, end


def cutoff(typed: str) -> str:
    """A time that decides what is deleted, so no form that could mean two things is taken."""
    if re.fullmatch(_BARE_M, _tidied(typed), re.I):
        raise _minutes_or_months(typed)
    if is_bare_clock(typed):
        raise BadInputError(
            f"{typed!r} is ambiguous, as it names no day. Give a date, or a span such as 90d."
        )
    return parse(typed)


def is_bare_clock(typed: str) -> bool:
    """A time of day with no date, such as 14:05 or 2pm."""
    return _time_of_day(_tidied(typed)) is not None


def _minutes_or_months(typed: str) -> BadInputError:
    amount = re.split("[ m]", _tidied(typed))[0]
    return BadInputError(
        f"{typed!r} is ambiguous. Write {amount}mo for months or {amount}min for minutes."
    )


def _tidied(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", typed).lower().split())


def _anchor(latest: str | None, not_before: str) -> datetime:
    if earliest := local(not_before):
        return earliest + timedelta(days=1, seconds=-1)
    if moment := local(latest):
        return moment + NEARBY
    return datetime.now().astimezone()


def _last_instant(moment: datetime) -> str:
    """On the night that clocks go back a time occurs twice, and a range includes both."""
    return max(stamp_of(moment), stamp_of(moment.replace(fold=1)))


def _period(text: str, latest: datetime) -> tuple[datetime, timedelta]:
    if text == "now":
        return datetime.now(UTC), timedelta()
    if match := re.fullmatch(_DURATION, text):
        ago = timedelta(seconds=float(match[1]) * _UNITS[match[2]])
        return datetime.now(UTC) - ago, timedelta()
    day, rest = _leading_day(text)
    if day and not rest:
        return datetime.combine(day, time()), timedelta(days=1)
    if match := _time_of_day(rest):
        return _on_the_clock(match, day, latest)
    if day is None:
        raise ValueError(text)
    exact = datetime.combine(day, time.fromisoformat(rest.upper()))
    if exact.microsecond:
        return exact, timedelta()
    return exact, timedelta(seconds=1)


def _leading_day(text: str) -> tuple[date | None, str]:
    """The day that the text opens with, if any, and the rest."""
    if match := re.match(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[t ]|$)", text):
        return date(*map(int, match.groups())), text[match.end() :]
    match = re.match(r"([a-z]+)(?: at)? ?", text)
    if not match:
        return None, text
    today = date.today()
    days_ago = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        days_ago[name] = days_ago[name[:3]] = (today.weekday() - number) % 7
    if match[1] not in days_ago:
        raise ValueError(text)
    return today - timedelta(days=days_ago[match[1]]), text[match.end() :]


def _time_of_day(text: str) -> re.Match[str] | None:
    match = re.fullmatch(_CLOCK, text)
    if match and (match["minute"] or match["half"]):
        return match
    return None


def _on_the_clock(
    match: re.Match[str], day: date | None, latest: datetime
) -> tuple[datetime, timedelta]:
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(match[0])
        hour = hour % 12 + {"am": 0, "pm": 12}[match["half"]]
    on_clock = time(hour, int(match["minute"] or 0), int(match["second"] or 0))
    if day is None:
        day = latest.date()
        if on_clock > latest.time():
            day -= timedelta(days=1)
    if match["second"]:
        return datetime.combine(day, on_clock), timedelta(seconds=1)
    return datetime.combine(day, on_clock), timedelta(minutes=1)
