"""Instants: aware, in UTC and to the millisecond inside; ISO 8601 outside."""

import re
from datetime import UTC, date, datetime, time, timedelta

from ..errors import InputError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NEVER = datetime.min.replace(tzinfo=UTC)  # Earlier than any real time.
MILLISECOND = timedelta(milliseconds=1)


def to_millis(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def from_millis(millis: int) -> datetime:
    return EPOCH + millis * MILLISECOND


def now() -> datetime:
    return from_millis(to_millis(datetime.now(UTC)))


def after(moment: datetime) -> datetime:
    """Now, or just past `moment` if that came from a clock that runs ahead of ours."""
    return max(now(), moment + MILLISECOND)


def local_day(moment: datetime) -> date:
    return moment.astimezone().date()


def iso(moment: datetime) -> str:
    spec = "milliseconds" if moment.microsecond else "seconds"
    return moment.astimezone(UTC).isoformat(timespec=spec).replace("+00:00", "Z")


def parse(text: str, name: str, *, end_of_day: bool = False) -> datetime:
    """Read the argument `name`. Without an offset it is local time; a date is a whole local day."""
    spelled = text.strip().upper()
    if end_of_day and re.fullmatch(r"\d{4}-W\d\d", spelled):
        spelled += "-7"  # Python reads a week, such as the tree's 2026-W11, as its Monday.
    try:
        try:
            day = date.fromisoformat(spelled)
            moment = datetime.combine(day, time.max if end_of_day else time.min)
        except ValueError:
            moment = datetime.fromisoformat(spelled)
        return from_millis(to_millis(moment.astimezone(UTC)))
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"{name} is {text[:60]!r}, which is not a date; "
            "write it like 2026-03-15 or 2026-03-15T09:30:00+09:00"
        ) from None
