"""The day, week, month or year that a query names, in English, Korean or ISO 8601."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = f"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)\\b\\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_LEAD = r"(?:\b(?:on|in|during|of|from|since|last) )"
# Compiled on first use: a hook has no time for them, and most queries name no date.
_DATES = (
    rf"{_LEAD}?(?<![\w./-]){_YEAR}[-./](?P<month>\d\d?)(?:[-./](?P<day>\d\d?))?(?![\da-z/_-])",
    rf"(?:{_YEAR}년 ?)?(?<!\d)(?P<month>\d\d?)월(?: ?(?P<day>\d\d?)일)?\w*",
    rf"{_LEAD}?\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_LEAD}?\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_LEAD}?\b{_MONTH},? (?:of )?{_YEAR}",
    rf"{_LEAD}{_MONTH}",  # Without its preposition, "may" or "march" is a verb.
    rf"(?:\b(?:in|during) |(?=\d{{4}}년)){_YEAR}(?:년\w*|\b)",
)
_HINT = re.compile(rf"\d[월년]|(?:19|20)\d\d|\b{_MONTH}")
_DAYS_AGO = re.compile(r"\b(\d{1,3}) ?(?:days? ago\b|일 ?전에\w*)", re.IGNORECASE)
# A unit, and how many of them ago. "Today" is left out: it mostly says when a thing is due.
_RELATIVE = {
    r"yesterday|last night|어제|어젯밤": ("day", 1),
    r"그저께|그제": ("day", 2),
    r"this morning|earlier today|오늘 ?아침|아까": ("day", 0),
    r"this week|이번 ?주": ("week", 0),
    r"last week|지난 ?주|저번 ?주": ("week", 1),
    r"this month|이번 ?달": ("month", 0),
    r"last month|지난 ?달|저번 ?달": ("month", 1),
}


class Period(NamedTuple):
    first: date
    last: date
    yearly: bool = False  # No year was named, so any will do.

    def within(self, years: Iterable[int]) -> list["Period"]:
        if not self.yearly:
            return [self]
        found = []
        for year in years:
            with suppress(ValueError):  # 29 February.
                first = self.first.replace(year=year)
                found.append(Period(first, first) if self.first == self.last else _month(first))
        return found


def named(text: str, today: date) -> tuple[Period, str] | None:
    """The first period in `text`, and the words that name it."""
    for pattern in _DATES if _HINT.search(text.lower()) else ():
        if match := re.search(pattern, text, re.IGNORECASE):
            with suppress(ValueError):
                return _absolute(match.groupdict()), match[0]
    if match := _DAYS_AGO.search(text):
        return _relative("day", int(match[1]), today), match[0]
    for words, (unit, ago) in _RELATIVE.items():
        if not any(word.partition(" ?")[0] in text.lower() for word in words.split("|")):
            continue
        if match := re.search(rf"\b(?:{words})(?![a-z])\w*", text, re.IGNORECASE):
            return _relative(unit, ago, today), match[0]
    return None


def _absolute(parts: dict[str, str | None]) -> Period:
    year, month, day = int(parts.get("year") or 2000), parts.get("month"), parts.get("day")
    if not month:
        return Period(date(year, 1, 1), date(year, 12, 31))
    names = [name[:3] for name in _MONTHS]
    number = int(month) if month.isdigit() else names.index(month[:3].lower()) + 1
    first = date(year, number, int(day or 1))
    period = Period(first, first) if day else _month(first)
    return period._replace(yearly=not parts.get("year"))


def _relative(unit: str, ago: int, today: date) -> Period:
    if unit == "month":
        return _month(today.replace(day=1) - timedelta(days=ago))
    if unit == "week":
        monday = today - timedelta(days=today.weekday(), weeks=ago)
        return Period(monday, monday + timedelta(days=6))
    return Period(today - timedelta(days=ago), today - timedelta(days=ago))


def _month(day: date) -> Period:
    following = (day.replace(day=1) + timedelta(days=31)).replace(day=1)
    return Period(day.replace(day=1), following - timedelta(days=1))
