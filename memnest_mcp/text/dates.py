"""Dates in the spellings that files have. One that could mean two days is refused."""

import re
from datetime import UTC, datetime

from ..errors import InputError
from ..system import times

_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "KST": 9 * 3600, "JST": 9 * 3600}


def read_date(value: object, name: str, *, end_of_day: bool = False) -> datetime:
    text = str(value).strip()
    if re.fullmatch(r"\d{9,13}(?:\.\d+)?", text, re.ASCII):  # Unix time, in seconds or in ms.
        number = float(text)
        return times.from_millis(round(number * 1000 if number < 1e11 else number))
    try:
        return times.parse(text, name, end_of_day=end_of_day)
    except InputError:
        return times.parse(_as_iso(text, name) or text, name, end_of_day=end_of_day)


def _as_iso(text: str, name: str) -> str | None:
    from dateutil import parser

    if len(text) > 80 or not re.search(r"\d{4}", text):
        return None
    plain = re.sub(r"^(\d{4}) ?[년.] ?(\d\d?) ?[월.] ?(\d\d?) ?[일.]?", r"\1-\2-\3 ", text)
    plain = re.sub(r"(오전|오후) ?([\d:]+)", lambda m: m[2] + (" AM", " PM")[m[1] == "오후"], plain)
    # dateutil reads "GMT+9" as POSIX does, nine hours west; JavaScript adds the zone's name.
    plain = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", "", plain)
    year_first = bool(re.match(r"\d{4}", plain))
    try:
        first, second = (
            parser.parse(plain, default=default, dayfirst=dayfirst, tzinfos=_offset)
            for default, dayfirst in (
                (datetime(2000, 1, 1, 0), False),
                (datetime(2004, 3, 3, 1), not year_first),
            )
        )
    except (ValueError, OverflowError, KeyError):
        return None
    if first.date() != second.date():
        raise InputError(f"{name} is {text!r}, which could be several days; write it as YYYY-MM-DD")
    if first.hour != second.hour:
        return first.date().isoformat()
    return (first.astimezone(UTC) if first.tzinfo else first).isoformat()


def _offset(zone: str | None, offset: int | None) -> int | None:
    """Raises KeyError for a zone such as CST or IST, which several countries use."""
    return _ZONES[zone] if zone and offset is None else offset
