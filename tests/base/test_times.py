import ctypes
import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ccarchive.base import times
from ccarchive.base.errors import BadInputError
from tests.support.platforms import WINDOWS

LATEST = "2025-03-10T16:00:00.000Z"  # noon in the zone below, the day after its clocks went forward


with_summer_time = pytest.mark.skipif(WINDOWS, reason="TZ gives Windows no dates for summer time")


def read_time_zone():
    if WINDOWS:
        ctypes.CDLL("ucrtbase")._tzset()
    else:
        time.tzset()


@pytest.fixture(autouse=True)
def _eastern_time():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        read_time_zone()
        yield
    read_time_zone()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("11:05", "2025-03-10T15:05:00"),
        ("１１：０５", "2025-03-10T15:05:00"),
        ("1 PM", "2025-03-10T17:00:00"),
        ("12am", "2025-03-10T04:00:00"),
        ("20:00", "2025-03-10T00:00:00"),
        ("2025-03-08", "2025-03-08T05:00:00"),
        ("2025/3/8 9:30", "2025-03-08T14:30:00"),
        ("2025-03-08T09:30:00Z", "2025-03-08T09:30:00"),
        ("2025-03-08T09:30+09:00", "2025-03-08T00:30:00"),
    ],
)
@with_summer_time
def test_forms(typed, stored):
    assert times.parse(typed, LATEST) == f"{stored}.000Z"


@pytest.mark.parametrize(("typed", "hours"), [("2h", 2), ("90 minutes ago", 1.5), ("3d", 72)])
def test_durations(typed, hours):
    ago = datetime.now(UTC) - datetime.fromisoformat(times.parse(typed))
    assert abs(ago - timedelta(hours=hours)) < timedelta(minutes=1)


def test_yesterday():
    assert times.friendly(times.parse("yesterday at 14:05")) == "yesterday 14:05"


@with_summer_time
def test_the_end_of_a_minute_and_of_a_short_day():
    assert times.parse("11:05", LATEST, end=True) == "2025-03-10T15:05:59.999Z"
    assert times.parse("2025-03-09", end=True) == "2025-03-10T03:59:59.999Z"


@pytest.mark.parametrize("typed", ["", "14", "25:00", "13pm", "2025-02-30", "999999y", "soon"])
def test_what_is_no_time_gets_examples(typed):
    with pytest.raises(BadInputError, match="14:05"):
        times.parse(typed)


@with_summer_time
def test_a_range_covers_both_hours_on_the_night_that_clocks_go_back():
    since = times.parse("2025-11-02 01:00")
    assert since == "2025-11-02T05:00:00.000Z"
    assert times.parse("01:59", end=True, not_before=since) == "2025-11-02T06:59:59.999Z"


def test_a_weekday_is_its_latest_occurrence():
    day = datetime.now() - timedelta(days=3)
    for typed in (f"{day:%A}", f"{day:%a}".lower()):
        assert times.dated(times.parse(f"{typed} 14:05")) == f"{day:%Y-%m-%d} 14:05"


@pytest.mark.parametrize("typed", ["6M", "6m", "6 m", "６Ｍ", "14:05", "2pm"])
def test_a_cutoff_is_never_a_guess(typed):
    with pytest.raises(BadInputError, match="ambiguous"):
        times.cutoff(typed)


def test_months_and_minutes_can_be_told_apart():
    with pytest.raises(BadInputError, match="6mo for months or 6min"):
        times.parse("6M")
    assert times.cutoff("6mo") < times.cutoff("179d") < times.cutoff("6min") < times.parse("5m")


PIECES = ["today", "2025-03-09", "0001-01-01", "9999-12-31", "pm", "23:59", *"0129:.-+ TZhy٣"]
timelike = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text()


@given(timelike, st.booleans())
@example("9999-12-31", True)
def test_anything_typed_is_a_time_or_refused(typed, end):
    try:
        stored = times.parse(typed, LATEST, end)
    except BadInputError as error:
        assert "Cannot read" in str(error) or "ambiguous" in str(error)
    else:
        assert times.stamp_of(datetime.fromisoformat(stored)) == stored


@given(timelike)
def test_any_timestamp_can_be_shown(stamp):
    assert (times.normal(stamp) is None) == (times.friendly(stamp) == "undated")
