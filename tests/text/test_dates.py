"""Days as people name them."""

from datetime import date

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.system import times
from memnest_mcp.text import dates

FRIDAY = date(2026, 3, 20)


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("what have we done today", "2026-03-20"),
        ("what did I do on Friday?", "2026-03-13"),
        ("Tuesday", "2026-03-17"),
        ("what happened in December?", "2025-12"),
        ("what did I do since Monday?", "2026-03-16..2026-03-20"),
        ("since last week", "2026-03-09..2026-03-20"),
        ("from Monday to Wednesday", "2026-03-16..2026-03-18"),
        ("between March 2 and March 5", "2026-03-02..2026-03-05"),
        ("bring me up to speed on last week", "2026-W11"),
        ("the past two weeks", "2026-03-06..2026-03-20"),
        ("in 2025", "2025-01-01..2025-12-31"),
        ("two weeks ago", "2026-W10"),
        ("the day before yesterday", "2026-03-18"),
        ("2026-W10..2026-W11", "2026-03-02..2026-03-15"),
        ("지난주 수요일에 뭐 했지", "2026-03-11"),
        ("월요일부터 뭐 했어?", "2026-03-16..2026-03-20"),
        ("월요일부터 수요일까지", "2026-03-16..2026-03-18"),
        ("3월 2일부터 5일까지", "2026-03-02..2026-03-05"),
        ("최근 일주일", "2026-03-13..2026-03-20"),
        ("지지난주", "2026-W10"),
        ("3일 전", "2026-03-17"),
        ("March 2-5", "2026-03-02..2026-03-05"),
        ("from march 9 to 12", "2026-03-09..2026-03-12"),
        ("since Tue", "2026-03-17..2026-03-20"),
        ("over the weekend", "2026-03-14..2026-03-15"),
        ("since the weekend", "2026-03-14..2026-03-20"),
        ("지난 주말에 뭐 했지", "2026-03-14..2026-03-15"),
        ("I need to know what I did since Monday", "2026-03-16..2026-03-20"),
        ("send what I did since Monday to my manager", "2026-03-16..2026-03-20"),
        ("I have to report on Monday to Wednesday", "2026-03-16..2026-03-18"),
        ("Monday to Friday", "2026-03-16..2026-03-20"),
        ("Wednesday to Saturday", "2026-03-11..2026-03-14"),
        ("Monday to Wednesday last week", "2026-03-09..2026-03-11"),
        ("지난주 월요일부터 수요일까지", "2026-03-09..2026-03-11"),
        ("from Mon-Wed", "2026-03-16..2026-03-18"),
        ("Feb 27 - Mar 3", "2026-02-27..2026-03-03"),
        ("March 16 to March 22", "2026-03-16..2026-03-22"),
        ("3월 2~5일", "2026-03-02..2026-03-05"),
        ("today and yesterday", "2026-03-19..2026-03-20"),
        ("어제랑 오늘 한 일", "2026-03-19..2026-03-20"),
        ("the week of March 2", "2026-W10"),
        ("the previous month", "2026-02"),
        ("since the start of the month", "2026-03-01..2026-03-20"),
        ("since the release", None),
        ("what did we do about retries?", None),
    ],
)
def test_a_period_lies_in_the_past(text, period):
    found = dates.past(text, FRIDAY)
    assert (found and found.name) == period


def test_since_and_until_take_words_and_include_the_whole_period():
    first, last = dates.bound("last week", "since"), dates.bound("지난주", "until", end=True)
    assert times.local_day(first).weekday() == 0 and times.local_day(last).weekday() == 6
    assert (times.local_day(last) - times.local_day(first)).days == 6


@pytest.mark.parametrize(
    "text", ["the week of March 2", "Monday, March 2", "on Tue", "지난 금요일에", "2026-W10.."]
)
def test_an_argument_may_have_the_words_that_go_with_a_date(text):
    assert dates.bound(text, "since") < dates.bound(text, "until", end=True)


@pytest.mark.parametrize(
    "text",
    [
        *("soon", "2026-02-30", "2026-03-01..2026-13-01", "next Monday", "..", "2026-03-01..soon"),
        *("February 30", "before Monday", "after March 2", "end of February", "3월 첫째 주"),
    ],
)
def test_what_names_no_past_day_is_refused(text):
    with pytest.raises(InputError, match="last week"):
        dates.bound(text, "since")


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("7d", "last 7 days"),
        ("2 weeks", "last 2 weeks"),
        ("now", "today"),
        ("2026-03-02 to now", "since 2026-03-02"),
        ("2026. 3. 2.", "2026-03-02"),
    ],
)
def test_an_argument_may_be_short(short, long):
    assert dates.period(short) == dates.period(long) is not None
