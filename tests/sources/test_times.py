"""Times in any spelling, and the order of day and month."""

from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from tests.sources.material import NOON, as_lines, as_xlsx


@pytest.mark.parametrize(
    "written",
    [
        *(1584187200, 1584187200.0, "1584187200", "1584187200.0", "1584187200,0", "1.5841872E+09"),
        *(1584187200000, "1584187200000", 1584187200000000000, "1,584,187,200", 43904.5, "20200314120000"),
        *("2020-03-14 12:00", "2020-03-14T12:00:00.000Z", "2020-03-15T01:00:00+13:00", "2020/03/14 12:00"),
        *("2020-03-14 12:00:00 UTC", "March 14th, 2020 at 12:00 PM", "14-Mar-2020 12:00"),
        *("Sat Mar 14 12:00:00 +0000 2020", "Sat, 14 Mar 2020 07:00:00 EST", "3/14/20 12:00 PM"),
        *("Sat Mar 14 2020 13:00:00 GMT+0100 (Central European Standard Time)", "14.03.2020 12:00"),
    ],
)
def test_times_in_any_spelling(load, written):
    assert load(as_lines([{"date": written, "text": "x"}])).records[0]["created_at"] == NOON


def test_typed_times_and_a_separate_clock(load):
    got = load(as_xlsx(Posts=[["date", "text"], [datetime(2020, 3, 14, 12), "x"], [date(2020, 3, 14), "y"]]))
    assert [post[3] for post in got.posts] == [NOON, NOON.replace(hour=0)]
    frame = pd.DataFrame({"date": [NOON.astimezone(timezone(timedelta(hours=9)))], "text": ["x"]})
    assert load(frame.astype({"date": "datetime64[ns, Asia/Tokyo]"}).to_parquet()).posts[0][3] == NOON
    assert load("date,time,text\n2020-03-14,13:00,x\n", zone=ZoneInfo("Europe/Berlin")).posts[0][3] == NOON


@pytest.mark.parametrize(
    "written", ["yesterday", "March 2020", "12:30", "2020-02-30", "5", "1 May 2020 3:00 XYZ"]
)
def test_what_is_not_a_whole_time_is_a_bad_row(load, written):
    assert load(f"date,text\nNA,x\n{written},y\n").rejected == [(3, "the time cannot be read")]


def test_the_last_row_can_settle_day_and_month_for_the_first(load):
    top = "date,text\n" + "03/04/2020,x\n" * 5001
    assert load(top + "13/04/2020,x\n").posts[0][3] == datetime(2020, 4, 3, tzinfo=UTC)
    assert load(top + "04/13/2020,x\n").posts[0][3] == datetime(2020, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize("dates", [["03/04/2020"], ["03/04/2020", "13/04/2020", "04/13/2020"]])
def test_unsettled_day_and_month_stop_the_file(load, dates):
    content = "date,text\n" + "".join(f"{day},x\n" for day in dates)
    got = load(content)
    assert ("--date-order" in got.error, got.posts) == (True, [])
    assert load(content, date_order="mdy").posts[0][3] == datetime(2020, 3, 4, tzinfo=UTC)
